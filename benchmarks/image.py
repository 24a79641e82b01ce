"""Run the Dockerfile's steps in a bare Debian root, and there have a worker read every format.

    debootstrap --variant=minbase --include=python3-venv,ca-certificates bookworm ROOT
    sudo python -m benchmarks.image ROOT

Debian's Python stands for the base image's, and chroot for the Docker engine. ROOT is changed for
good. Exits with 0 only if each file's signature is the in-process one. Needs redis-server.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import networkx as nx

import rwt
from tests.cluster.harness import ROOT, START_SECONDS, Cluster, wait_until
from tests.readers.writers import WRITERS

# The mounts end with the command. A worker needs /proc, and its pool /dev/shm.
ENTER = """cd "$0" && mount -t proc proc proc && mount -t tmpfs tmpfs dev/shm &&
user=$1 && shift && exec chroot --userspec="$user:$user" . "$@" """


class Image:
    def __init__(self, root):
        self.root, self.user, self.folder = root, "0", "/"
        self.variables = {"PATH": "/opt/python/bin:/usr/sbin:/usr/bin", "HOME": "/root"}

    def command(self, *words):
        variables = [f"{name}={value}" for name, value in self.variables.items()]
        inside = "env", "-i", "-C", self.folder, *variables, *words
        return ["unshare", "--mount", "sh", "-c", ENTER, self.root, self.user, *inside]

    def build(self):
        """Returns the words of CMD."""
        for name in (ROOT / ".dockerignore").read_text().splitlines():
            if name.startswith("!"):
                (self.root / "source").mkdir(exist_ok=True)
                subprocess.run(["cp", "-r", ROOT / name[1:], self.root / "source"], check=True)
        subprocess.run(self.command("python3", "-m", "venv", "/opt/python"), check=True)
        for line in (ROOT / "Dockerfile").read_text().replace("\\\n", "").splitlines():
            step, _, text = line.replace("--mount=target=/source ", "").partition(" ")
            if step == "RUN":
                words = json.loads(text) if text.startswith("[") else ["sh", "-c", text]
                subprocess.run(self.command(*words), check=True)
            elif step == "ENV":
                self.variables |= dict(pair.split("=") for pair in text.split())
            elif step == "USER":
                self.user, self.variables["HOME"] = text, "/home/rwt"
            elif step == "WORKDIR":
                self.folder = text
            elif step == "CMD":
                shutil.rmtree(self.root / "source")
                return json.loads(text)
        raise ValueError("The Dockerfile has no CMD.")


def main():
    image = Image(Path(sys.argv[1]).resolve())
    serve = image.build()
    (data := image.root / "data").mkdir()
    graph = nx.relabel_nodes(nx.barabasi_albert_graph(40, 2, seed=1), "n{}".format)
    for name, write in WRITERS.items():
        write(graph, data / name)
    with tempfile.TemporaryDirectory() as folder, Cluster(folder, 0) as cluster:
        image.variables |= {"RWT_REDIS_URL": cluster.url, "RWT_ALLOWED_ROOTS": "/data"}
        with subprocess.Popen(image.command(*serve, "--concurrency=1")) as worker:
            try:
                wait_until(cluster.client.workers, START_SECONDS, "the worker")
                subprocess.run(image.command("rwt", "doctor", "--local"), check=True)
                uris = {name: f"file:///data/{name}" for name in WRITERS}
                entries = cluster.client.batch(uris).result(START_SECONDS)
            finally:
                worker.terminate()
    wrong = [(n, error) for n, found, error in entries if found != rwt.signature(data / n)]
    print(f"{len(entries) - len(wrong)} of {len(entries)} files gave the in-process signature.")
    print(*wrong, f"The worker exited with {worker.returncode}.", sep="\n")
    return bool(wrong or worker.returncode)


if __name__ == "__main__":
    sys.exit(main())
