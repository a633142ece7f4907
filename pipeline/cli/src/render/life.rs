//! The life states of packages.

use census_model::text::counted;
use census_trend::life::{Lives, Verdict};

use super::table;

pub fn lives(lives: &Lives) -> String {
    let cycles =
        lives.releases.iter().map(|release| [release.id.to_string(), format!("SHA-256 {}", release.record_sha256)]);
    let mut packages: Vec<_> = lives.packages.iter().collect();
    packages.sort_by_key(|verdict| (verdict.life.is_none(), verdict.life));
    let axes: Vec<_> = lives.constant_axes.iter().map(|axis| axis.as_str()).collect();
    let scores =
        if lives.packages.iter().any(|verdict| verdict.score.is_some()) { "" } else { ", so no score is shown" };
    format!(
        "Life states under rubric {}, over {}{}\n{}\n{}\nThe same for all of the living, and so telling nothing: {}. That \
         is {} of 100 in weight{scores}.\nAlive means that it runs, not that it is safe.\n",
        lives.rubric.version,
        counted(lives.releases.len() as u64, "cycle"),
        if lives.lab_data { ", LAB DATA" } else { "" },
        table(cycles),
        table(packages.into_iter().map(row)),
        axes.join(", "),
        lives.constant_weight,
    )
}

fn row(verdict: &Verdict) -> [String; 4] {
    let tag = if verdict.self_described_hostile { " [calls itself hostile]" } else { "" };
    let last = verdict.runs.last();
    let worst = last.and_then(|run| run.changes.as_ref()?.iter().map(|change| change.class).max());
    let notes = [
        last.and_then(|run| run.reason).map(|it| it.to_string()),
        worst.map(|class| format!("its tools changed: {class}")),
    ];
    [
        format!("{}{tag}", verdict.life.map_or("unscored", |life| life.as_str())),
        verdict.score.map(|score| score.to_string()).unwrap_or_default(),
        verdict.package.clone(),
        notes.into_iter().flatten().fold(verdict.why.clone(), |all, note| format!("{all}; {note}")),
    ]
}
