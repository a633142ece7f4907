//! A census in a run folder: each of its stages, and going on from where an earlier invocation stopped.
//!
//! `settings` says what is asked for. `resume` decides, without I/O, what a folder still needs.

mod resume;
mod settings;

use std::io;

use census_model::{
    Progress,
    figures::ProbeSummary,
    frame::FrameSummary,
    plan::PlanSummary,
    run::{Run, Stage},
};
pub use resume::ResumeError;
pub use settings::{
    FindOldAddresses, FrameSettings, LookupSettings, PlanSettings, SERVICE_DNS_TIMEOUT, ServiceSettings, Settings,
};
use tracing::{info, instrument};

use self::resume::{FrameRequest, FrameState, PlanState, RunState, StoredFrame, next_stage};
use crate::{
    Error,
    frame::{self, Catalogues, Inputs},
    plan::{self, FullRule},
    probe,
    reach::Cost,
    rules,
};

/// The stages of the census in one run folder.
pub struct Census<'a> {
    run: &'a Run,
    progress: &'a dyn Progress,
}

/// A stage that [`Census::resume`] has run, or has found done.
pub enum Completed<'a> {
    Frame(&'a FrameSummary),
    Plan(&'a PlanSummary),
}

impl<'a> Census<'a> {
    pub fn new(run: &'a Run, progress: &'a dyn Progress) -> Self {
        Self { run, progress }
    }

    /// Reads the sources into a frame. This is where a run gets its kind and its method; later stages read them from the frame.
    #[instrument(skip_all)]
    pub async fn frame(&self, settings: FrameSettings) -> Result<FrameSummary, Error> {
        let kind = settings.kind.unwrap_or_default();
        info!(%kind, catalogues = settings.catalogues.len(), files = settings.files.len(), "reading the sources");
        let mut catalogues = None;
        if !settings.catalogues.is_empty() {
            catalogues = Some(Catalogues {
                listed: settings.catalogues,
                services: settings.services.connect()?,
                interval: settings.page_interval,
            });
        }
        let inputs = Inputs {
            rules: rules::for_framing(self.run, kind)?,
            catalogues,
            files: settings.files,
            npm_searches: settings.npm_searches,
            second_reads: settings.second_reads,
        };
        let summary = frame::frame_from(self.run, &inputs, self.progress).await?;
        info!(endpoints = summary.frame.endpoints, read_state = %summary.frame.read_state, "stored the frame");
        Ok(summary)
    }

    /// Chooses and orders the endpoints of the stored frame.
    #[instrument(skip_all)]
    pub async fn plan(&self, settings: &PlanSettings) -> Result<PlanSummary, Error> {
        info!(signals = settings.rule.signals.len(), "drawing the plan");
        let summary = plan::draw(self.run, settings, self.progress).await?;
        info!(planned = summary.plan.planned, hosts = summary.plan.hosts, "stored the plan");
        Ok(summary)
    }

    /// What the look-ups of [`Self::plan`] would take. It asks nothing and writes nothing.
    pub fn estimate(&self, settings: &PlanSettings) -> Result<Vec<Cost>, Error> {
        plan::estimate(self.run, settings)
    }

    /// Probes what is left of the stored plan, until it is done, the budget is spent or `interrupt` resolves.
    #[instrument(skip_all)]
    pub async fn probe(
        &self,
        settings: &probe::Settings,
        interrupt: impl Future<Output = ()>,
    ) -> Result<ProbeSummary, Error> {
        let summary = probe::probe(self.run, settings, self.progress, interrupt).await?;
        let figures = &summary.measured.probe;
        info!(attempted = figures.attempted, planned = figures.planned, "stored the probe");
        Ok(summary)
    }

    /// Runs the stages that the folder still needs for `settings`, and keeps the others.
    ///
    /// `review` sees the frame and then the plan, and can end the run there.
    /// `listen_for_interrupt` is called just before the probe. The earlier stages need no orderly end, so until then
    /// Ctrl-C can simply kill the process.
    #[instrument(name = "run", skip_all)]
    pub async fn resume<F: Future<Output = ()>, E: From<Error>>(
        &self,
        settings: Settings,
        review: impl Fn(Completed<'_>) -> Result<(), E>,
        listen_for_interrupt: impl FnOnce() -> io::Result<F>,
    ) -> Result<ProbeSummary, E> {
        let request = FrameRequest::of(&settings.frame, settings.frame.file_hashes().map_err(Error::from)?);
        let mut state = self.inspect(&settings.plan)?;
        let next = |state: &RunState| next_stage(self.run.root(), state, &request).map_err(Error::from);

        let frame = if next(&state)? == Stage::Frame {
            let frame = self.frame(settings.frame).await?;
            state = RunState { frame: FrameState::JustRead, ..self.inspect(&settings.plan)? };
            frame
        } else {
            info!("keeping the stored frame");
            self.run.frame().map_err(Error::from)?.summary
        };
        review(Completed::Frame(&frame))?;

        let plan = if next(&state)? == Stage::Plan {
            self.plan(&settings.plan).await?
        } else {
            info!("keeping the stored plan");
            self.run.plan().map_err(Error::from)?.summary
        };
        review(Completed::Plan(&plan))?;

        // The probe always runs: its journal knows what is left, which may be nothing.
        let interrupt = listen_for_interrupt().map_err(Error::Signals)?;
        Ok(self.probe(&settings.probe, interrupt).await?)
    }

    /// Reads from the folder the facts that decide the next stage.
    fn inspect(&self, settings: &PlanSettings) -> Result<RunState, Error> {
        let has_unfinished_walk = frame::has_unfinished_walk(self.run);
        let Ok(frame) = self.run.frame() else {
            return Ok(RunState { frame: FrameState::Missing, plan: PlanState::Missing, has_unfinished_walk });
        };
        let plan = self.inspect_plan(&frame.summary, settings)?;
        let kind = rules::of_frame(&frame.summary)?.kind;
        let stored = StoredFrame::of(kind, &frame.summary.frame, frame::file_hashes(self.run, &frame.summary)?);
        Ok(RunState { frame: FrameState::Stored(stored), plan, has_unfinished_walk })
    }

    fn inspect_plan(&self, frame: &FrameSummary, settings: &PlanSettings) -> Result<PlanState, Error> {
        if !self.run.has(Stage::Plan) {
            return Ok(PlanState::Missing);
        }
        let Ok(stored) = self.run.plan() else {
            return Ok(PlanState::Stale);
        };
        if settings.names_rule && stored.summary.plan.rule != FullRule::new(self.run, frame, settings)?.rule {
            return Ok(PlanState::OtherRule);
        }
        Ok(PlanState::Usable)
    }
}
