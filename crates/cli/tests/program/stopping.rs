//! What is left when the program is stopped as it writes.

use std::fs::File;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::folder::{Folder, Run, npy};

const COUNT: usize = 1 << 20;

fn stocked() -> Folder {
    Folder::empty()
        .with("x", &npy("<f4", &format!("({COUNT},)"), &vec![1.0_f32; COUNT]))
        .with("out", b"the old output")
}

/// Starts a job that reads `x` for minutes, and returns once it has begun its draft.
fn start(folder: &Folder) -> Child {
    let formula = "sum(sin(x * arange(4000, dtype=float32)[:, None]) ** x ** x, 0)";
    let mut command = folder.command(&["eval", formula, "x=x.npy", "-o", "out.npy", "--device", "cpu"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let sized = |entry: std::io::Result<std::fs::DirEntry>| {
        entry.and_then(|entry| entry.metadata()).is_ok_and(|file| file.len() > 1000)
    };
    while std::fs::read_dir(folder.path(".")).unwrap().map(sized).filter(|&sized| sized).count() < 2 {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(1));
    }
    child
}

fn assert_untouched(folder: &Folder) {
    assert_eq!((folder.file_count(), &folder.read("out.npy")[..]), (2, &b"the old output"[..]));
}

#[test]
fn a_signal_removes_the_draft() {
    let folder = stocked();
    // Not an interrupt or a hangup: whatever runs the tests may have left those ignored.
    let mut child = start(&folder);
    assert!(
        Command::new("sh").args(["-c", &format!("kill -TERM {}", child.id())]).status().unwrap().success()
    );
    assert_eq!(child.wait().unwrap().signal(), Some(15));
    assert_untouched(&folder);
}

#[test]
fn an_input_that_loses_pages_leaves_no_draft() {
    let folder = stocked();
    let child = start(&folder);
    File::create(folder.path("x.npy")).unwrap();
    Run(child.wait_with_output().unwrap()).fails(1, "shrank");
    assert_untouched(&folder);
}

#[test]
fn an_input_that_shrinks_within_a_page_is_noticed_too() {
    let folder = stocked();
    // The program opens `x` and then waits for `y`, which comes through a pipe that is too small for it.
    let mut command = folder.command(&["eval", "x + y", "x=x.npy", "y=/dev/stdin", "-o", "out.npy"]);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut pipe, file) = (child.stdin.take().unwrap(), folder.read("x.npy"));
    let (most, rest) = file.split_at(file.len() - 4);
    pipe.write_all(most).unwrap();
    File::options().write(true).open(folder.path("x.npy")).unwrap().set_len(most.len() as u64).unwrap();
    pipe.write_all(rest).unwrap();
    drop(pipe);
    Run(child.wait_with_output().unwrap()).fails(1, "x.npy shrank");
    assert_untouched(&folder);
}
