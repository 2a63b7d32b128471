"""The Dagster instance in which the commands record their runs, and which the UI shows."""

import hashlib
import os
import shutil
import socket
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import dagster as dg
import psutil
import yaml
from dagster._core.execution.api import create_execution_plan
from dagster._core.remote_origin import ManagedGrpcPythonEnvCodeLocationOrigin, RemoteJobOrigin, RemoteRepositoryOrigin
from dagster._core.snap import snapshot_from_execution_plan
from dagster._core.types.loadable_target_origin import LoadableTargetOrigin

from compute_assets.errors import InputError
from compute_assets.launch import event_log
from compute_assets.reference.shipped import SHIPPED
from compute_assets.settings import Settings, user_path
from compute_assets.store.backend import Backend
from compute_assets.store.local import LocalBackend

CODE_MODULE = "compute_assets.definitions"
# As in workspace.yaml and pyproject.toml, so that a run is of the same code location however the UI is started.
LOCATION = "compute_assets"
PROCESS_TAG = "compute_assets/process"
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
# Capturing a step's output starts two more processes, and would take the terminal's progress lines with it.
_NO_CAPTURE = {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"}


def home(settings: Settings, store: Backend) -> Path:
    """DAGSTER_HOME if it is set, or else a folder of the store's, made on first use."""
    if named := settings.env.get("DAGSTER_HOME"):
        path = user_path(named).resolve()
        path.mkdir(parents=True, exist_ok=True)
        return _plain_path(path, settings)
    files = store if isinstance(store, LocalBackend) else LocalBackend(store.cache)
    root = _plain_path(files.root, settings)
    path = root / "dagster"
    # Dagster's databases survive neither two first runs at once nor a kill while they are being made.
    with files.scratch() as folder:
        if not path.exists():
            (folder / "home").mkdir()
            shutil.copyfile(SHIPPED.parent / "dagster.yaml", folder / "home" / "dagster.yaml")
            with dg.DagsterInstance.from_config(str(root / folder.name / "home")) as instance:
                instance.get_runs(limit=1)
                instance.all_asset_keys()
                instance.all_instigator_state()
            (folder / "home").rename(path)
    return path


def _plain_path(folder: Path, settings: Settings) -> Path:
    """Dagster puts a path into a URL unescaped. A folder whose path would change there is reached through a link."""
    if not set(str(folder)) & set("?#%"):
        return folder
    link = settings.cache / "links" / hashlib.sha256(bytes(folder)).hexdigest()[:16]
    if set(str(link)) & set("?#%"):
        raise InputError(f"Dagster cannot use {folder}. Set COMPUTE_ASSETS_CACHE to a folder with no ?, # or % in it.")
    link.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        link.symlink_to(folder, target_is_directory=True)
    return link


def open_instance(settings: Settings, store: Backend) -> dg.DagsterInstance:
    os.environ.setdefault("DAGSTER_DISABLE_TELEMETRY", "1")
    folder, overrides = home(settings, store), dict[str, object](compute_logs=_NO_CAPTURE)
    config = folder / "dagster.yaml"
    if not {"storage", "event_log_storage"} & set((config.exists() and yaml.safe_load(config.read_bytes())) or ()):
        where = {"base_dir": str(folder / "history" / "runs")}
        overrides["event_log_storage"] = {"module": event_log.__name__, "class": "PooledEventLog", "config": where}
    # Given a folder, this reads its dagster.yaml and keeps its files. No other public call takes overrides.
    instance = dg.DagsterInstance.local_temp(str(folder), overrides)
    _fail_dead_runs(instance)
    return instance


def create_run(
    instance: dg.DagsterInstance, job: dg.JobDefinition, config: Mapping[str, object], tags: Mapping[str, str]
) -> dg.DagsterRun:
    """A run that the UI can start again. Dagster's shorter ways lose the code location, or which checks were chosen."""
    plan = create_execution_plan(job, config, instance_ref=instance.get_ref(), tags=tags)
    return instance.create_run(
        job_name=job.name,
        run_config=config,
        tags=tags,
        asset_selection=job.asset_selection,
        asset_check_selection=job.asset_check_selection,
        step_keys_to_execute=plan.step_keys_to_execute,
        job_snapshot=job.get_job_snapshot(),
        parent_job_snapshot=job.get_parent_job_snapshot(),
        execution_plan_snapshot=snapshot_from_execution_plan(plan, job.get_job_snapshot_id()),
        remote_job_origin=RemoteJobOrigin(_repository(), job.name),
        asset_graph=job.asset_layer.asset_graph,
        run_id=None,
        root_run_id=None,
        parent_run_id=None,
        status=None,
        op_selection=None,
        resolved_op_selection=None,
        job_code_origin=None,
    )


def _repository() -> RemoteRepositoryOrigin:
    code = LoadableTargetOrigin(module_name=CODE_MODULE)
    return RemoteRepositoryOrigin(ManagedGrpcPythonEnvCodeLocationOrigin(code, LOCATION), "__repository__")


def this_process() -> str:
    return f"{socket.gethostname()} {os.getpid()}"


def _fail_dead_runs(instance: dg.DagsterInstance) -> None:
    """A killed command leaves its run as started for ever, where it would hold a place in the UI's queue."""
    unfinished = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]
    for run in instance.get_runs(dg.RunsFilter(statuses=unfinished)):
        host, _, pid = run.tags.get(PROCESS_TAG, "").rpartition(" ")
        # A run that the UI started again from a command's run inherits its tags.
        if host == socket.gethostname() and not run.parent_run_id and not psutil.pid_exists(int(pid)):
            instance.report_run_failed(run, "The command that started this run was killed.")
