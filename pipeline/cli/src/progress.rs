//! Progress on stderr: a bar with an estimate on a terminal, and a plain line now and then elsewhere.

use std::{
    cell::RefCell,
    io::{IsTerminal as _, stderr},
    time::{Duration, Instant},
};

use census_model::text::thousands;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::output::{PROGRESS_BARS, print_error};

const LINE_INTERVAL: Duration = Duration::from_secs(10);
const REDRAW_INTERVAL: Duration = Duration::from_millis(200);

/// Shows one task at a time. A task ends when another begins, or when this is dropped.
#[derive(Default)]
pub struct Progress {
    task: RefCell<Option<Task>>,
}

impl Progress {
    /// Takes the bar of a finished task off the screen.
    pub fn clear(&self) {
        self.task.take();
    }
}

impl census_model::Progress for Progress {
    fn advance(&self, unit: &'static str, done: u64, total: Option<u64>) {
        let mut current = self.task.borrow_mut();
        if current.as_ref().is_some_and(|task| task.unit != unit) {
            *current = None;
        }
        let task = current.get_or_insert_with(|| Task::start(unit, total));
        task.advance(done, total);
    }

    fn notice(&self, message: &str) {
        print_error(&format!("note: {message}"));
    }
}

struct Task {
    /// What is counted, such as "pages".
    unit: &'static str,
    done: u64,
    /// `None` unless stderr is a terminal.
    bar: Option<ProgressBar>,
    last_line: Instant,
}

impl Task {
    fn start(unit: &'static str, total: Option<u64>) -> Self {
        Self { unit, done: 0, bar: start_bar(unit, total), last_line: Instant::now() }
    }

    fn advance(&mut self, done: u64, total: Option<u64>) {
        if done == self.done {
            return;
        }
        self.done = done;
        if let Some(bar) = &self.bar {
            bar.set_position(done);
        } else if self.last_line.elapsed() >= LINE_INTERVAL || total == Some(done) {
            self.last_line = Instant::now();
            match total {
                Some(total) => print_error(&format!("{} of {} {}", thousands(done), thousands(total), self.unit)),
                None => print_error(&format!("{} {}", thousands(done), self.unit)),
            }
        }
    }
}

fn start_bar(unit: &'static str, total: Option<u64>) -> Option<ProgressBar> {
    if !stderr().is_terminal() {
        return None;
    }
    let template = match total {
        Some(_) => "{bar:32} {human_pos} of {human_len} {msg}, {elapsed} gone, about {eta} to go",
        None => "{spinner} {human_pos} {msg}, {elapsed} gone",
    };
    let bar = ProgressBar::new(total.unwrap_or(0))
        .with_style(ProgressStyle::with_template(template).ok()?)
        .with_message(unit)
        .with_finish(ProgressFinish::AndClear);
    let bar = PROGRESS_BARS.add(bar);
    bar.enable_steady_tick(REDRAW_INTERVAL);
    Some(bar)
}
