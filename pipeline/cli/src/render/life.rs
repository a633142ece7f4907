//! The result of `life`: the life state and the score of each package.

use census_model::text::counted;
use census_trend::life::{Lives, Verdict};

use super::table;

pub fn lives(lives: &Lives) -> String {
    let cycles = counted(lives.releases.len() as u64, "cycle");
    let lab_mark = if lives.lab_data { ", LAB DATA" } else { "" };
    let mut text = format!("Life states under rubric {}, over {cycles}{lab_mark}\n", lives.rubric.version);
    text += &table(
        lives.releases.iter().map(|release| [release.id.to_string(), format!("SHA-256 {}", release.record_sha256)]),
    );
    for note in &lives.notes {
        text += &format!("Note: {note}\n");
    }

    // Unscored packages come last.
    let mut packages: Vec<_> = lives.packages.iter().collect();
    packages.sort_by_key(|verdict| (verdict.life.is_none(), verdict.life));
    text += "\n";
    text += &table(packages.into_iter().map(|verdict| package_row(verdict, lives)));

    let axes: Vec<_> = lives.constant_axes.iter().map(|axis| axis.as_str()).collect();
    let has_scores = lives.packages.iter().any(|verdict| verdict.score.is_some());
    let consequence = if has_scores { "" } else { ", so no score is shown" };
    text += &format!(
        "\nThe same for all of the living, and so telling nothing: {}. That is {} of 100 in weight{consequence}.\n",
        axes.join(", "),
        lives.constant_weight,
    );
    text + "Alive means that it runs, not that it is safe.\n"
}

fn package_row(verdict: &Verdict, lives: &Lives) -> [String; 4] {
    let mut state = verdict.life.map_or("unscored", |life| life.as_str()).to_owned();
    if verdict.self_described_hostile {
        state += " [calls itself hostile]";
    }
    let mut why = verdict.why.clone();
    if let Some(last_run) = lives.releases.last().and_then(|newest| verdict.run_in(&newest.id)) {
        if let Some(reason) = last_run.reason {
            why += &format!("; {reason}");
        }
        if let Some(worst) = last_run.changes.iter().flatten().map(|change| change.class).max() {
            why += &format!("; its tools changed: {worst}");
        }
    }
    let score = verdict.score.map(|score| score.to_string()).unwrap_or_default();
    [state, score, verdict.package.clone(), why]
}
