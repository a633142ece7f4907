"""Runs the jobs of a GitHub workflow on this machine: its scripts as they are, and its actions as copies of files."""

import contextlib
import fnmatch
import re
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from scripts.lib.census import Row
from scripts.lib.process import Argument, background, run, wait_until
from scripts.lib.script import ScriptError

SHELL = ["bash", "--noprofile", "--norc", "-e", "-o", "pipefail", "-c"]
Context = dict[str, str]


def evaluate(expression: str, context: Context) -> str:
    """The few forms that the workflow has. As in GitHub's own language, the empty string is false."""
    expression = expression.strip().removeprefix("${{").removesuffix("}}").strip()
    if "||" in expression:
        left, right = expression.split("||", 1)
        return evaluate(left, context) or evaluate(right, context)
    if "&&" in expression:
        left, right = expression.split("&&", 1)
        return evaluate(left, context) and evaluate(right, context)
    if compared := re.fullmatch(r"(.+) ([=!])= (.+)", expression):
        is_equal = evaluate(compared[1], context) == evaluate(compared[3], context)
        return "true" if is_equal == (compared[2] == "=") else ""
    if expression.startswith("!"):
        return "" if evaluate(expression[1:], context) else "true"
    if expression.startswith("'"):
        return expression.strip("'")
    return "true" if expression == "always()" else context.get(expression, "")


def expand(value: object, context: Context) -> str:
    return re.sub(r"\$\{\{.*?\}\}", lambda found: evaluate(found[0], context), str(value))


@dataclass
class WorkflowRun:
    """One run of a workflow, whose artifacts last through the attempts of its jobs."""

    workflow: Row
    repository: Path
    binary: Path
    folder: Path
    context: Context
    log: list[str] = field(default_factory=list)

    def job(self, name: str, matrix: Context | None = None, kill_when: Callable[[Path], bool] | None = None) -> str:
        """Run one attempt on a fresh runner; return `success`, `failure` or `skipped`."""
        job = self.workflow["jobs"][name]
        context = self.context | (matrix or {})
        result = "skipped"
        if evaluate(job.get("if", "always()"), context):
            with tempfile.TemporaryDirectory() as runner:
                result = self._steps(job, context, Path(runner), kill_when)
        for key, value in job.get("outputs", {}).items():
            self.context[f"needs.{name}.outputs.{key}"] = expand(value, context)
        self.context[f"needs.{name}.result"] = result
        return result

    def artifact(self, name: str) -> Path:
        return self.folder / name

    def _steps(self, job: Row, context: Context, runner: Path, kill_when: Callable[[Path], bool] | None) -> str:
        has_failed = False
        for step in job["steps"]:
            if has_failed and step.get("if") != "always()":
                continue
            if "uses" in step:
                inputs = {key: expand(value, context) for key, value in step.get("with", {}).items()}
                self._action(step["uses"].partition("@")[0], inputs, runner)
            else:
                has_failed = not self._script(step, context, runner, kill_when)
        return "failure" if has_failed else "success"

    def _script(self, step: Row, context: Context, runner: Path, kill_when: Callable[[Path], bool] | None) -> bool:
        variables = self.workflow["env"] | step.get("env", {})
        env = {key: expand(value, context) for key, value in variables.items()}
        outputs = runner / "outputs.txt"
        outputs.touch()
        env["GITHUB_OUTPUT"] = str(outputs)
        command: list[Argument] = [*SHELL, step["run"]]
        if kill_when:
            with background(command, env=env, cwd=runner) as process:
                wait_until("the step can be killed", lambda: kill_when(runner))
                process.kill()
            return False
        finished = run(command, env=env, cwd=runner, check=False)
        self.log.append(finished.stdout + finished.stderr)
        for line in outputs.read_text().splitlines():
            key, _, value = line.partition("=")
            context[f"steps.{step['id']}.outputs.{key}"] = value
        return finished.exit_code == 0

    def _action(self, action: str, inputs: Context, runner: Path) -> None:
        if action == "actions/checkout":
            shutil.copytree(self.repository, runner, dirs_exist_ok=True)
        elif action == "actions/cache/restore":
            (runner / inputs["path"]).mkdir()
            (runner / inputs["path"] / "mcp-census").symlink_to(self.binary)
        elif action == "actions/cache":
            # As if it had been evicted, which GitHub may do at any time.
            (runner / inputs["path"]).mkdir(parents=True)
        elif action == "actions/upload-artifact":
            self._upload(inputs, runner)
        elif action == "actions/download-artifact":
            self._download(inputs, runner)
        else:
            raise ScriptError(f"there is no stand-in for {action}")

    def _upload(self, inputs: Context, runner: Path) -> None:
        """One folder gives its contents, and anything else keeps its name."""
        target = self.artifact(inputs["name"])
        if inputs.get("overwrite"):
            shutil.rmtree(target, ignore_errors=True)
        target.mkdir(parents=True)
        paths = [runner / line for line in inputs["path"].split()]
        for path in paths:
            if path.is_dir():
                shutil.copytree(path, target if len(paths) == 1 else target / path.name, dirs_exist_ok=True)
            else:
                with contextlib.suppress(FileNotFoundError):
                    shutil.copy(path, target)

    def _download(self, inputs: Context, runner: Path) -> None:
        if "name" in inputs:
            names = [inputs["name"]]
        else:
            names = fnmatch.filter([artifact.name for artifact in self.folder.iterdir()], inputs["pattern"])
        for name in names:
            is_merged = "name" in inputs or "merge-multiple" in inputs
            target = runner / inputs["path"] / ("" if is_merged else name)
            shutil.copytree(self.artifact(name), target, dirs_exist_ok=True)
