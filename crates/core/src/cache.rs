use std::borrow::Borrow;
use std::hash::Hash;

use foldhash::HashMap;

/// A map that forgets what has not been used lately, so that it holds at most twice its capacity.
///
/// Entries move to `recent` when used. When that fills up it replaces `older`, whose entries go.
pub struct Cache<K, V> {
    recent: HashMap<K, V>,
    older: HashMap<K, V>,
    capacity: usize,
}

impl<K: Hash + Eq, V: Clone> Cache<K, V> {
    /// An empty cache that always remembers the last `capacity` keys used.
    pub fn new(capacity: usize) -> Self {
        Self { recent: HashMap::default(), older: HashMap::default(), capacity }
    }

    /// The value under `key`, which now counts as recently used.
    pub fn get<Q: Hash + Eq + ?Sized>(&mut self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        if let Some(value) = self.recent.get(key) {
            return Some(value.clone());
        }
        let (key, value) = self.older.remove_entry(key)?;
        self.insert(key, value.clone());
        Some(value)
    }

    /// Stores `value` under `key`.
    pub fn insert(&mut self, key: K, value: V) {
        if self.recent.len() >= self.capacity {
            self.older = std::mem::take(&mut self.recent);
        }
        self.recent.insert(key, value);
    }

    /// Forgets everything.
    pub fn clear(&mut self) {
        self.recent.clear();
        self.older.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::Cache;

    #[test]
    fn keeps_what_is_used_and_forgets_the_rest() {
        let mut cache = Cache::new(4);
        cache.insert(0, "kept");
        for key in 1..100 {
            cache.insert(key, "passing");
            assert_eq!(cache.get(&0), Some("kept"));
        }
        assert_eq!(cache.get(&1), None);
        assert!(cache.recent.len() + cache.older.len() <= 8);
    }
}
