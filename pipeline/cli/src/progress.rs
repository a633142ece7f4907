//! Progress on stderr: a bar with an estimate on a terminal, and a plain line now and then elsewhere.

use std::{
    cell::RefCell,
    io::{IsTerminal as _, stderr},
    time::{Duration, Instant},
};

use census_model::text::thousands;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::output::print_error;

const LINE_EVERY: Duration = Duration::from_secs(10);

struct Task {
    what: &'static str,
    done: u64,
    bar: Option<ProgressBar>,
    last_line: Instant,
}

#[derive(Default)]
pub struct Progress(RefCell<Option<Task>>);

impl census_model::Progress for Progress {
    fn advance(&self, what: &'static str, done: u64, total: Option<u64>) {
        let mut current = self.0.borrow_mut();
        current.take_if(|task| task.what != what);
        let task =
            current.get_or_insert_with(|| Task { what, done: 0, bar: bar(what, total), last_line: Instant::now() });
        if std::mem::replace(&mut task.done, done) == done {
            return;
        }
        if let Some(bar) = &task.bar {
            bar.set_position(done);
        } else if task.last_line.elapsed() >= LINE_EVERY || total == Some(done) {
            task.last_line = Instant::now();
            let of = total.map(|total| format!(" of {}", thousands(total))).unwrap_or_default();
            print_error(&format!("{}{of} {what}", thousands(done)));
        }
    }

    fn notice(&self, message: &str) {
        let line = format!("note: {message}");
        match self.0.borrow().as_ref().and_then(|task| task.bar.as_ref()) {
            Some(bar) => bar.suspend(|| print_error(&line)),
            None => print_error(&line),
        }
    }
}

fn bar(what: &'static str, total: Option<u64>) -> Option<ProgressBar> {
    let template = match total {
        _ if !stderr().is_terminal() => return None,
        Some(_) => "{bar:32} {human_pos} of {human_len} {msg}, {elapsed} gone, about {eta} to go",
        None => "{spinner} {human_pos} {msg}, {elapsed} gone",
    };
    let bar = ProgressBar::new(total.unwrap_or(0)).with_style(ProgressStyle::with_template(template).ok()?);
    bar.enable_steady_tick(Duration::from_millis(200));
    Some(bar.with_message(what).with_finish(ProgressFinish::AndClear))
}
