use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use nix::sys::signal::Signal;

use crate::support::send_signal;

/// Like a cgroup's period: the share of this much time can be saved up.
const PERIOD: Duration = Duration::from_millis(50);

/// Holds a process's main thread to a share of one core, by stopping it whenever it has had more.
/// Unlike a cgroup, this needs no privileges.
pub struct Throttle(Arc<AtomicBool>, Option<JoinHandle<()>>);

impl Throttle {
    pub fn start(process: u32, share: f64) -> Self {
        let has_ended = Arc::new(AtomicBool::new(false));
        let is_over = has_ended.clone();
        let thread = thread::spawn(move || {
            let (mut used, mut checked, mut credit) = (cpu_seconds(process), Instant::now(), 0.0);
            while !is_over.load(Ordering::Relaxed) {
                thread::sleep(Duration::from_millis(1));
                let (earlier, earned) = (used, checked.elapsed().as_secs_f64() * share);
                (used, checked) = (cpu_seconds(process), Instant::now());
                credit = f64::min(credit + earned - (used - earlier), PERIOD.as_secs_f64() * share);
                if credit < 0.0 {
                    send_signal(process, Signal::SIGSTOP);
                    thread::sleep(PERIOD.max(Duration::from_secs_f64(-credit / share)));
                    send_signal(process, Signal::SIGCONT);
                }
            }
        });
        Self(has_ended, Some(thread))
    }
}

impl Drop for Throttle {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
        let _ = self.1.take().map(JoinHandle::join);
    }
}

fn cpu_seconds(process: u32) -> f64 {
    let statistics = std::fs::read_to_string(format!("/proc/{process}/schedstat")).unwrap();
    statistics.split(' ').next().unwrap().parse::<f64>().unwrap() / 1e9
}
