//! The power that a GPU and the processors draw, where the system counts their energy.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use nvml_wrapper::Nvml;
use wavefold::Engine;

/// A counter moves in steps, up to ten times a second. The span has several, and each is noticed soon.
const SPAN: Duration = Duration::from_millis(600);
const POLL: Duration = Duration::from_millis(2);

/// It gives the microjoules used so far.
type Counter = Box<dyn Fn() -> Option<u64> + Sync>;

/// The counters of the engine's adapter, and those of the processors.
pub(super) struct Meter([Vec<Counter>; 2]);

fn entries(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn text(file: &Path) -> String {
    fs::read_to_string(file).unwrap_or_default().trim().to_owned()
}

fn in_file(file: PathBuf) -> Counter {
    Box::new(move || text(&file).parse().ok())
}

fn of_nvml(bus: String) -> Option<Counter> {
    let nvml = Nvml::init().ok()?;
    Some(Box::new(move || {
        Some(nvml.device_by_pci_bus_id(&*bus).ok()?.total_energy_consumption().ok()? * 1000)
    }))
}

/// The mean watts over the whole steps that `readings` saw. A step in which the counter wrapped is left out.
fn watts(readings: &[(Instant, u64)]) -> Option<f64> {
    let changes = Vec::from_iter(readings.chunk_by(|a, b| a.1 == b.1).skip(1).map(|same| same[0]));
    let steps = changes
        .windows(2)
        .filter_map(|pair| Some((pair[1].1.checked_sub(pair[0].1)?, pair[1].0 - pair[0].0)));
    let (microjoules, time) = steps.reduce(|a, b| (a.0 + b.0, a.1 + b.1))?;
    Some(microjoules as f64 / 1e6 / time.as_secs_f64())
}

impl Meter {
    pub(super) fn new(engine: &Engine) -> Self {
        let bus = engine.device().map(|device| device.adapter_info().device_pci_bus_id);
        Self::under(Path::new("/sys"), bus.filter(|bus| !bus.is_empty()))
    }

    fn under(sys: &Path, bus: Option<String>) -> Self {
        let readable = |counter: &Counter| counter().is_some();
        let sensors = bus.iter().flat_map(|bus| entries(sys.join("bus/pci/devices").join(bus).join("hwmon")));
        let own =
            sensors.map(|folder| in_file(folder.join("energy1_input"))).chain(bus.clone().and_then(of_nvml));
        // The other zones are parts of these, or these again by another interface.
        let packages = entries(sys.join("class/powercap/intel-rapl"))
            .filter(|zone| text(&zone.join("name")).starts_with("package"));
        let packages = packages.map(|zone| in_file(zone.join("energy_uj")));
        Self([own.filter(readable).take(1).collect(), packages.filter(readable).collect()])
    }

    /// Whether the GPU has a counter, and whether the processors have.
    pub(super) fn sides(&self) -> [bool; 2] {
        self.0.each_ref().map(|counters| !counters.is_empty())
    }

    /// The joules that each side uses for one run of `work`, which is repeated for a while.
    pub(super) fn joules(&self, mut work: impl FnMut() -> Result<()>) -> Result<[Option<f64>; 2]> {
        if self.sides() == [false; 2] {
            return Ok([None; 2]);
        }
        std::thread::scope(|scope| {
            let (working, done) = channel::<()>();
            let watcher = scope.spawn(move || {
                let mut readings = self.0.each_ref().map(|counters| vec![Vec::new(); counters.len()]);
                while done.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                    for (own, counter) in readings.iter_mut().flatten().zip(self.0.iter().flatten()) {
                        own.extend(counter().map(|count| (Instant::now(), count)));
                    }
                }
                readings.map(|side| side.iter().map(|own| watts(own)).reduce(|a, b| Some(a? + b?))?)
            });
            let (start, mut runs) = (Instant::now(), 0);
            while start.elapsed() < SPAN {
                work()?;
                runs += 1;
            }
            let seconds = start.elapsed().as_secs_f64() / f64::from(runs.max(1));
            drop(working);
            let watts = watcher.join().map_err(|_| anyhow!("an energy counter could not be read"))?;
            Ok(watts.map(|watts| Some(watts? * seconds)))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn power_comes_from_whole_steps_that_did_not_wrap() {
        let start = Instant::now();
        let of = |counts: &[u64]| {
            watts(&Vec::from_iter(
                (0..)
                    .map(|at| start + Duration::from_secs(at))
                    .zip(counts.iter().map(|count| count * 1_000_000)),
            ))
        };
        assert_eq!(of(&[0, 90, 90, 96, 96, 2, 2, 8, 8, 8]), Some(3.0));
        assert_eq!(of(&[0, 0, 6, 6]), None);
    }

    #[test]
    fn each_package_and_the_adapter_are_counted_once() {
        let sys = tempfile::tempdir().unwrap();
        let write = |path: &str, text: &str| {
            fs::create_dir_all(sys.path().join(path).parent().unwrap()).unwrap();
            fs::write(sys.path().join(path), format!("{text}\n")).unwrap();
        };
        assert_eq!(Meter::under(sys.path(), None).joules(|| Err(anyhow!("it ran"))).unwrap(), [None; 2]);
        for (zone, (name, count)) in
            [("package-0", "1"), ("package-1", "2"), ("psys", "4")].into_iter().enumerate()
        {
            write(&format!("class/powercap/intel-rapl/zone{zone}/name"), name);
            write(&format!("class/powercap/intel-rapl/zone{zone}/energy_uj"), count);
        }
        write("bus/pci/devices/own/hwmon/hwmon3/energy1_input", "8");
        write("bus/pci/devices/other/hwmon/hwmon4/energy1_input", "16");
        let totals: [Option<u64>; 2] = Meter::under(sys.path(), Some("own".into()))
            .0
            .map(|side| side.iter().map(|counter| counter()).sum());
        assert_eq!(totals, [Some(8), Some(3)]);
    }
}
