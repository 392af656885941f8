"""Runs docs/examples/kubernetes-sweep.yaml on a real single-node cluster, and kills its pods.

python -m benchmarks.kubernetes PROGRAMS, which is a conda environment with Kubernetes and etcd
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import yaml

from benchmarks.kubernetes.cluster import DATA, IMAGE, ROOT, build_images, cluster
from tests.support.project import Project

SHARDS, REPEAT, PATIENCE_SECONDS = 3, 6, 900
TASKS = {"a-pass": "passed", "b-gap": "docs_gap", "c-page": "passed"}
INDEX = "batch.kubernetes.io/job-completion-index"


def write_project(folder):
    project = Project(folder)
    project.write("README.md", "# Start\n\n```sh\nsleep 2\ntouch done\n```\n")
    project.task("a-pass", replay=["sleep 2", "touch done"])
    project.task("b-gap", replay=["sleep 2", "ls nothing"])
    project.task("c-page", replay={"from": "docs"})
    return project.root


def fitted(job):
    """The example's Job, at the size of the trial and for a node with no network or cgroups."""
    job = json.loads(json.dumps(job).replace("--shards=4", f"--shards={SHARDS}"))
    job["spec"] |= {"completions": SHARDS, "parallelism": SHARDS}
    pod = job["spec"]["template"]["spec"]
    (qs,), (sidecar,) = pod["containers"], pod["initContainers"]
    qs["args"] = ["tasks/", f"--repeat={REPEAT}", "--workers=1", "--no-limits"]
    qs |= {"image": f"{IMAGE}:project", "resources": {}}
    sidecar |= {"image": f"{IMAGE}:dind", "resources": {}}
    sidecar["volumeMounts"].append({"name": "files", "mountPath": "/files"})
    pod["volumes"].append({"name": "files", "hostPath": {"path": "/files"}})
    return job


def volume_for(claim):
    spec = {
        "accessModes": claim["spec"]["accessModes"],
        "capacity": claim["spec"]["resources"]["requests"],
        "hostPath": {"path": f"{DATA}/results"},
    }
    return {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "v"}, "spec": spec}


def refusal_under_baseline(node, job):
    node.run(
        "kubectl create namespace baseline && "
        "kubectl label namespace baseline pod-security.kubernetes.io/enforce=baseline && "
        "kubectl -n baseline wait --for create serviceaccount/default"
    )
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}} | job["spec"]["template"]
    return node.run("! kubectl -n baseline create --dry-run=server -f - 2>&1", json.dumps(pod))


def kill(node, index):
    """Each shard loses its pod in another way. Return which."""
    (pod,) = node.get(f"pods -l {INDEX}={index}")["items"]
    if index == 0:
        node.run(f"kubectl delete pod {pod['metadata']['name']} --wait=false")
        return "its pod was deleted"
    (container,) = pod["status"]["containerStatuses" if index == 1 else "initContainerStatuses"]
    node.run(f"ctr -n k8s.io tasks kill -s KILL {container['containerID'].rpartition('/')[2]}")
    return f"its container `{container['name']}` got SIGKILL"


def runs_in(node, folder):
    text = node.run(f"cat results/*/{folder}/results.json || echo '{{}}'")
    return [run for task in json.loads(text).get("tasks", ()) for run in task["runs"]]


def watch(node):
    """Kill each shard once it has a result. Return those results, and how the Job ended."""
    before, deadline = {}, time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        for index in set(range(SHARDS)) - before.keys():
            if runs := runs_in(node, f"shards/{index + 1}"):
                before[index] = runs
                print(f"Shard {index + 1}, after {len(runs)}: {kill(node, index)}.", flush=True)
        if conditions := node.get("job sweep")["status"].get("conditions"):
            return [run for runs in before.values() for run in runs], conditions[0]
        time.sleep(1)
    sys.exit("The Job did not end.\n" + node.run("kubectl describe pods"))


def judge(node, before, ending):
    merged = runs_in(node, "merged")
    got = sorted((run["task"], run["attempt"], run["classification"]) for run in merged)
    wanted = [(name, n, verdict) for name, verdict in TASKS.items() for n in range(1, REPEAT + 1)]
    starts = node.run("cat results/*/merged/*/*/trace.jsonl | grep -c run_start || :")
    pods = node.get("job sweep")["status"]
    checks = {
        f"Each of the {len(wanted)} attempts is there once, with its verdict": got == wanted,
        "Each has the trace of one try": int(starts) == len(wanted),
        f"The {len(before)} that ended before a kill were not run again": (
            len(before) >= SHARDS and all(run in merged for run in before)
        ),
        "Every shard was retried": pods.get("failed", 0) >= SHARDS,
        "The gap fails the Job, with exit code 1": "exit code 1 " in ending["message"],
    }
    for claim, holds in checks.items():
        print(f"{claim}: {'yes' if holds else 'NO'}")
    return all(checks.values())


def main():
    example = (ROOT / "docs/examples/kubernetes-sweep.yaml").read_text(encoding="utf-8")
    namespace, claim, job = yaml.safe_load_all(example)
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as files:
        build_images(write_project(Path(folder)), Path(files))
        with cluster(Path(sys.argv[1]).resolve(), Path(files)) as node:
            print(refusal_under_baseline(node, job), flush=True)
            objects = [namespace, volume_for(claim), claim, fitted(job)]
            node.run("kubectl create -f -", yaml.safe_dump_all(objects))
            before, ending = watch(node)
            print(
                node.run("kubectl get pods; kubectl logs -l job-name=sweep --prefix --tail 8 || :")
            )
            return not judge(node, before, ending)


if __name__ == "__main__":
    sys.exit(main())
