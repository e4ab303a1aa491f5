"""sweep --slurm, against a one-node cluster of real Slurm daemons on the loopback interface."""

import json
import os
import pwd
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from harness import missing
from kernels import await_true, doubling

CONFIGURATION = """\
ClusterName=test
SlurmctldHost=localhost({address})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=node NodeHostname=localhost NodeAddr={address} CPUs=4
PartitionName=all Nodes=node Default=YES
"""


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for each in sockets:
            each.bind(("127.0.0.1", 0))
        return [each.getsockname()[1] for each in sockets]


class Cluster:
    def __init__(self, configuration):
        self.env = {"SLURM_CONF": str(configuration)}

    def __call__(self, *command):
        time.sleep(0.1)  # callers poll, and the daemons need the cores
        env = {**os.environ, **self.env}
        return subprocess.run(
            list(map(str, command)), env=env, capture_output=True, text=True
        ).stdout

    def outcome(self, job):
        """Waits for the job, and returns its state."""

        def state():
            found = self("squeue", "-h", "-t", "all", "-o", "%T", "-j", job).strip()
            return found in ("COMPLETED", "FAILED", "CANCELLED") and found

        return await_true(state, seconds=240)


@pytest.fixture(scope="module")
def cluster():
    path = os.environ["PATH"] + ":/usr/sbin"
    programs = [shutil.which(name, path=path) for name in ("slurmctld", "slurmd", "sbatch")]
    if not all(programs):
        missing("Slurm is not installed (slurmctld, slurmd and slurm-client)")
    # The daemons listen at the host name's address, and would let anyone who reaches them run code.
    address = socket.gethostbyname(socket.gethostname())
    if not address.startswith("127."):
        pytest.skip(f"the host name stands for {address}, which is not a loopback address")
    with ExitStack() as stack:
        # Slurm keeps sockets there, and their paths must be short.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))
        user = pwd.getpwuid(os.getuid()).pw_name
        configuration = folder / "slurm.conf"
        configuration.write_text(
            CONFIGURATION.format(address=address, ports=free_ports(2), user=user, folder=folder)
        )
        cluster = Cluster(configuration)
        for command in [programs[0], "-D"], [programs[1], "-D", "-N", "node"]:
            daemon = subprocess.Popen(command, env={**os.environ, **cluster.env}, cwd=folder)
            stack.callback(daemon.wait)
            stack.callback(daemon.terminate)
        await_true(lambda: cluster("sinfo", "-h", "-o", "%T").strip() == "idle")
        yield cluster
        cluster("scancel", "--partition", "all")
        await_true(lambda: not cluster("squeue", "-h"))


def trials_in(database):
    sql = """SELECT kernel, hash, shape, config, status, trial.updated
             FROM trial JOIN problem ON id = problem_id"""
    with closing(sqlite3.connect(database)) as connection:
        return {row[:5]: row[5] for row in connection.execute(sql)}


def submit(tilesmith, cluster, *options, status=0):
    command = "sweep", "sweep.yaml", "--device=cpu", "--strategy=grid", "--json", *options
    return tilesmith(*command, env=cluster.env, status=status)


def test_four_tasks_cover_the_trials_of_one_run(tilesmith, cluster):
    doubling(tilesmith, parameters={"P": [0, 1, 2]}, constraints=["P < n"])
    tilesmith.write("sweep.yaml", "- {spec: k.yaml, shapes: {n: {from: 1, to: 6}}}")
    tilesmith("sweep", "sweep.yaml", "--device=cpu", "--strategy=grid", "--db=whole.db")
    database = tilesmith.folder / "it's $(touch x) 100%a; é.db"
    (jobs,) = submit(tilesmith, cluster, "--db", database, "--slurm", "4", "--", "-t", "9").rows
    assert cluster.outcome(jobs["merge_job"]) == "COMPLETED"
    assert "TimeLimit=00:09:00" in cluster("scontrol", "show", "job", jobs["array_job"])
    whole, merged = trials_in(tilesmith.folder / "whole.db"), trials_in(database)
    assert merged.keys() == whole.keys() and len(whole) == 15
    parts = [trials_in(path) for path in Path(jobs["folder"]).glob("*.db")]
    assert len(parts) == 4 and all(parts) and sum(map(len, parts)) == 15
    assert len(list(Path(jobs["folder"]).glob("*.log"))) == 5
    assert not (tilesmith.folder / "x").exists()

    # A second submission starts from the merged database, and one broken spec shows in its end.
    tilesmith.write("sweep.yaml", "- {spec: k.yaml, shapes: {n: {from: 1, to: 7}}}\n- gone.yaml")
    jobs = submit(tilesmith, cluster, "--db", database, "--slurm=2", status=1).rows[-1]
    assert cluster.outcome(jobs["merge_job"]) == "FAILED"
    again = trials_in(database)
    assert len(again) == 18 and merged.items() <= again.items()


def test_a_compile_array_runs_ahead_of_the_sweep(tilesmith, cluster):
    doubling(tilesmith, "if (i < n + 0 * P) y[i] = 2 * x[i];", parameters={"P": [0, 1, 2]})
    tilesmith.write("sweep.yaml", "- k.yaml")
    options = "--slurm=1", "--target=cpu32", "--compile-tasks=2", "--compile-sbatch=--time=7"
    (jobs,) = submit(tilesmith, cluster, *options).rows
    assert cluster.outcome(jobs["merge_job"]) == "COMPLETED"

    def last_rows(pattern):
        logs = (tilesmith.folder / jobs["folder"]).glob(pattern)
        lines = [log.read_text().splitlines() for log in logs]
        return [json.loads([line for line in each if line[:1] == "{"][-1]) for each in lines]

    shards = last_rows(f"{jobs['compile_job']}-*-compile.log")
    assert sorted(row["compiled"] for row in shards) == [1, 2]
    (swept,) = last_rows(f"{jobs['array_job']}-0.log")
    assert swept["measured"] == 3
    # The sweep added nothing to the three kernels, the reference and the runner's own.
    assert len(list((tilesmith.folder / "cache" / "binaries").glob("[0-9a-f]*"))) == 5
    assert "TimeLimit=00:07:00" in cluster("scontrol", "show", "job", jobs["compile_job"])
    assert "TimeLimit=00:07:00" not in cluster("scontrol", "show", "job", jobs["array_job"])

    alone = "compile", "k.yaml", "--target=cpu32", "--slurm=1", "--shape=n=7", "--json"
    (jobs,) = tilesmith(*alone, env=cluster.env).rows
    assert cluster.outcome(jobs["compile_job"]) == "COMPLETED"
    assert [row["cached"] for row in last_rows("*.log")] == [3]


def test_the_compile_array_asks_for_no_gpu(tilesmith):
    doubling(tilesmith)
    tilesmith.write("sweep.yaml", "- k.yaml")
    for_gpu = "--gres=gpu:1", "-G", "1", "--cpus-per-gpu", "8", "--array=0-3%2"
    options = "--slurm", "-n", "--target=sm_90", "--", *for_gpu, "--partition=gpu", "-t", "5"
    scripts = tilesmith("sweep", "sweep.yaml", *options).out.split("\n\n")
    compile_command, sweep_command = (script.splitlines()[0] for script in scripts[:2])
    assert "-compile.log --partition=gpu -t 5 " in compile_command
    assert " ".join(for_gpu) in sweep_command and "afterany:COMPILE" in sweep_command
    assert "sm90" in tilesmith("sweep", "sweep.yaml", "--slurm", "--target=sm90", status=2).err


def test_a_requeued_task_resumes(tilesmith, cluster):
    gate = tilesmith.folder / "gate"
    # Each value has its own code: a twin of P=0 would be stored without waiting at the gate.
    wait = f'while (P > 0 && access("{gate}", 0)) usleep(1000 * P);'
    body = f"if (i < n) y[i] = 2 * x[i]; {wait}"
    declarations = 'extern "C" __device__ int access(const char *, int) noexcept, usleep(unsigned);'
    doubling(tilesmith, body, declarations, parameters={"P": [0, 1, 2]})
    tilesmith.write("sweep.yaml", "- {spec: k.yaml, timeout: 5m}")
    (jobs,) = submit(tilesmith, cluster, "--slurm", "--tasks=1", "--jobs=1").rows
    task = f"{jobs['array_job']}_0"
    own = Path(jobs["folder"]) / f"{jobs['array_job']}-0.db"
    await_true(lambda: tilesmith("trials", "k", "--db", own, "--json", status=None).rows)
    cluster("scontrol", "requeue", task)
    await_true(lambda: "PENDING" in cluster("squeue", "-h", "-o", "%T", "-j", task))
    before = trials_in(own)
    gate.touch()
    time.sleep(2)  # Slurm revokes a credential that is made in the same second as the requeue
    cluster("scontrol", "update", f"JobId={task}", "StartTime=now")
    assert cluster.outcome(jobs["merge_job"]) == "COMPLETED"
    assert "Restarts=1" in cluster("scontrol", "show", "job", task)
    after = trials_in(tilesmith.db)
    assert len(before) == 1 and before.items() <= after.items()
    assert [key[4] for key in after] == ["ok"] * 3
    lines = own.with_suffix(".log").read_text().splitlines()
    assert [json.loads(line) for line in lines if line.startswith("{")][-1]["measured"] == 2


def test_a_refusal_or_a_missing_sbatch_is_an_error(tilesmith, cluster):
    doubling(tilesmith)
    tilesmith.write("sweep.yaml", "- k.yaml")
    refused = submit(tilesmith, cluster, "--slurm", "--sbatch=--partition=none", status=1)
    assert "partition" in refused.err and "did not take the job" in refused.err
    absent = tilesmith("sweep", "sweep.yaml", "--slurm", env={"PATH": "/none"}, status=1)
    assert "not on the PATH" in absent.err and "no GPU" in absent.err


def test_a_dry_run_prints_the_scripts_and_creates_nothing(tilesmith):
    doubling(tilesmith)
    path = tilesmith.write("a b'.yaml", "- k.yaml")
    files = set(tilesmith.folder.iterdir())
    options = "--slurm", "--dry-run", "--seed=0", "--", "--gres=gpu:1", "--array=0-3%2"
    result = tilesmith("sweep", path.name, *options)
    task, merge = result.out.split("\n\n")[:2]
    assert "--array=0-3%2" in task and "set -- --seed=0 -- 'a b'\\''.yaml'" in task
    assert "--dependency=afterany" in merge and "--array" not in merge
    assert not result.err and set(tilesmith.folder.iterdir()) == files
