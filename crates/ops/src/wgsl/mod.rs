//! The caller's WGSL: checked on its own, so that an error names the caller's line, and then rewritten
//! so that it can stand beside other code.

mod blocks;
mod fit;
mod glue;
mod handle;
mod rename;
mod shape;

use std::sync::{Arc, Mutex};

pub(crate) use fit::Fit;
use foldhash::HashMap;
pub(crate) use shape::{Binding, Leaf};
use wavefold_core::naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use wavefold_core::{Error, Result, lock, naga, raise};

use crate::expr::Built;
use wavefold_ir::Code;

pub(crate) struct Source {
    /// The caller's text, and then any blocks of ours that it uses.
    text: String,
    module: naga::Module,
    info: ModuleInfo,
    /// By what each was made for.
    codes: Mutex<HashMap<String, Arc<Code>>>,
}

fn parse(text: &str) -> Result<naga::Module> {
    naga::front::wgsl::parse_str(text).map_err(|error| {
        raise::shader(error.emit_to_string(text), error.location(text).map(|at| at.line_number))
    })
}

fn validate(module: &naga::Module, text: &str, capabilities: Capabilities) -> Result<ModuleInfo> {
    Validator::new(ValidationFlags::all(), capabilities).validate(module).map_err(|error| {
        // The spans go from the whole function down to the fault.
        let line = error.spans().last().map(|(span, _)| span.location(text).line_number);
        raise::shader(error.emit_to_string(text), line)
    })
}

impl Source {
    pub(crate) fn new(own: &str) -> Result<Self> {
        let check = |text: String| {
            let module = parse(&text)?;
            let info = validate(&module, &text, Capabilities::all())?;
            Ok(Self { text, module, info, codes: Mutex::default() })
        };
        match check(own.to_owned()) {
            Err(Error::Shader { report, .. }) if blocks::are_missed_in(&report) => {
                check(format!("{own}\n{}", blocks::text())).map_err(|error| match error {
                    Error::Shader { report, line: Some(line), .. } if line as usize > own.lines().count() => {
                        raise::shader(format!("{}\n{report}", blocks::NEEDS), None)
                    }
                    error => error,
                })
            }
            checked => checked,
        }
    }

    fn cached(&self, purpose: String, make: impl FnOnce(&str) -> Built<Code>) -> Built<Arc<Code>> {
        if let Some(code) = lock(&self.codes).get(&purpose) {
            return Ok(code.clone());
        }
        let code = Arc::new(make(&purpose)?);
        lock(&self.codes).insert(purpose, code.clone());
        Ok(code)
    }
}
