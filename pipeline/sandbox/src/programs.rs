//! Finds and runs the user's own programs, outside any sandbox.

use std::{
    env,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use census_model::text::one_line;

use crate::error::{ProgramError, SetupError};

/// A relative entry of the PATH does not count, since it would depend on the present folder.
pub(crate) fn locate(name: &'static str, advice: &'static str) -> Result<PathBuf, SetupError> {
    let search_path = env::var_os("PATH").unwrap_or_default();
    let mut candidates = env::split_paths(&search_path).map(|folder| folder.join(name));
    candidates.find(|path| path.is_absolute() && path.is_file()).ok_or(SetupError::MissingProgram { name, advice })
}

/// What a program prints, trimmed. It runs in `/`, so that no project's settings in the present folder count.
pub fn output_of(program: &Path, arguments: &[&str]) -> Result<String, ProgramError> {
    let output = Command::new(program).args(arguments).current_dir("/").stdin(Stdio::null()).output();
    let output = output.map_err(|cause| ProgramError::NotStarted { program: program.to_owned(), cause })?;
    if !output.status.success() {
        let stderr = one_line(String::from_utf8_lossy(&output.stderr).trim(), 300);
        return Err(ProgramError::Failed { program: program.to_owned(), stderr });
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
