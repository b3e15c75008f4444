"""A marker in every string that the model does not read reaches no output of any command.

Usage: secrets_test.py PROGRAM [unittest's arguments]
"""

import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[3]
PROGRAM = Path(sys.argv.pop(1)).resolve()
MARKER = "hunter2x"
GAP = "VALUE_LEFT_OUT"
SETTINGS = {
    "spark.mongodb.read.connection.uri": f"mongodb://etl:{MARKER}@db/orders",
    "fs.azure.account.key.lake": MARKER,
    "spark.speculation.note": MARKER,
    "spark.storage.decommission.fallbackStorage.path": f"s3a://{MARKER}/spill/",
}
ENVIRONMENT = {"TOKEN": MARKER, "name": MARKER, "SPARK_WORKER_OPTS": f"-Dpassword={MARKER}"}
DATABRICKS = {
    "spark_conf": SETTINGS,
    "spark_env_vars": ENVIRONMENT,
    "docker_image": {"url": "etl", "basic_auth": {"username": "etl", "password": MARKER}},
}
# What is added to a mapping that has one of these keys.
BESIDE = {
    "spark_version": DATABRICKS,
    "notebook_path": {"base_parameters": {"key": MARKER}},
    "mainApplicationFile": {"sparkConf": SETTINGS, "hadoopConf": SETTINGS},
    "memory": {"env": [{"name": "TOKEN", "value": MARKER}]},
    "ReleaseLabel": {
        "Configurations": [{"Classification": "spark-defaults", "Properties": SETTINGS}]
    },
    "workerConfig": {
        "softwareConfig": {"properties": {f"spark:{k}": v for k, v in SETTINGS.items()}}
    },
}
HOLDERS_OF_SETTINGS = {"spark_conf", "sparkConf", "Properties", "properties"}
# These name a thing, so reports and patches show them even where they change no figure.
NAMES = re.compile(
    r"(?i).*(name|_id|_key|version|type|types|uri|zones|mode)(\.\$)?|id|key|values|operator|effect|kind|team"
    r"|lane|owner|default|notebook_path|python_file|destination|region|instance_profile_arn"
    r"|classification|releaselabel|spark\.master|.*/.*"
)
CLUSTER = {
    "node_type_id": "m5.xlarge",
    "num_workers": 4,
    "spark_version": "15.4.x-scala2.12",
    "aws_attributes": {"availability": "ON_DEMAND"},
}
TASK = {"task_key": "a", "notebook_task": {"notebook_path": "a.py"}, "max_retries": 1}
SEARCH = ["--runs", 24, "--set", "sla.target=70%"]
WORK = ["--takes", "10min", "--deadline", "80min"]


def mappings_in(node, key=""):
    if isinstance(node, yaml.MappingNode):
        yield key, node
        for name, value in node.value:
            yield from mappings_in(value, name.value)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from mappings_in(item, key)


def mappings_of(text):
    """Each mapping once, with its key, although aliases repeat it."""
    found = [each for document in yaml.compose_all(text) for each in mappings_in(document)]
    return {id(node): (key, node) for key, node in found}.values()


def spliced(text, edits):
    for begin, end, new in sorted(set(edits), reverse=True):
        text = text[:begin] + new + text[end:]
    return text


def with_settings(text, chance):
    """Adds settings and environments with the marker, each at a random place in its mapping."""
    edits = []
    for key, node in mappings_of(text):
        names = {name.value for name, _ in node.value}
        added = (
            dict(SETTINGS)
            if key in HOLDERS_OF_SETTINGS and any("spark." in n for n in names)
            else {}
        )
        for name in sorted(names & BESIDE.keys()):
            added |= BESIDE[name]
        for name in sorted(added.keys() - names):
            mark = chance.choice(node.value)[0].start_mark
            line_break = "\n" + " " * mark.column
            before, after = (line_break, "," + line_break) if node.flow_style else ("", line_break)
            edits.append(
                (mark.index, mark.index, f'{before}"{name}": {json.dumps(added[name])}{after}')
            )
    return spliced(text, edits)


def with_markers(text, keys):
    """Replaces the strings under those keys."""
    edits = []
    for _, node in mappings_of(text):
        for value in (value for name, value in node.value if name.value in keys):
            for item in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                begin, end = item.start_mark.index, item.end_mark.index
                if item.tag.endswith(":str") and text[begin] not in "&|>":
                    edits.append((begin, end, f'"{MARKER}"'))
    return spliced(text, edits)


def script_with_markers(text):
    """Puts a secret after each setting, which is where a diff needs its context."""
    text = re.sub(r"(?m)^ +--.*\\\n", rf"\g<0>  --conf spark.jdbc.password={MARKER} \\\n", text)
    text = re.sub(r"(?m)^spark\..*\n", rf"\g<0>spark.jdbc.password {MARKER}\n", text)
    return re.sub(r"(?m)^(#!|MOST=).*\n", rf"\g<0>TOKEN={MARKER}\n", text)


def unpacked(file):
    if file.suffix == ".xlsx":
        with zipfile.ZipFile(file) as workbook:
            return b"".join(map(workbook.read, workbook.namelist()))
    packed = file.read_bytes()
    if file.suffix not in (".shard", ".zstd"):
        return packed
    frames = packed[packed.index(b"\x28\xb5\x2f\xfd") :]
    return subprocess.run(["zstd", "-dc"], input=frames, capture_output=True, check=True).stdout


class Secrets(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name).resolve()
        self.out = self.folder / "out"
        self.write(
            "runs.csv", "job_name,start_time,end_time\nnightly,2026-02-02 02:00,2026-02-02 02:20\n"
        )

    def write(self, name, content, indent=2):
        text = content if isinstance(content, str) else json.dumps(content, indent=indent)
        (self.folder / name).write_text(text)
        return name

    def call(self, *words):
        return subprocess.run(
            [PROGRAM, *map(str, words)], cwd=self.folder, capture_output=True, text=True
        )

    def hidden(self, *words, forms="", status=(0, 1)):
        """Runs a command, and looks for the marker in all that it prints and writes."""
        shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir()
        done = self.call(
            *words, *(word for form in forms.split() for word in ("--out", f"out/a.{form}"))
        )
        self.assertIn(done.returncode, status, (done.stderr[-500:], words))
        outputs = {
            file.name: unpacked(file).decode(errors="replace") for file in self.out.rglob("*.*")
        }
        for name, text in {"stdout": done.stdout, "stderr": done.stderr, **outputs}.items():
            self.assertEqual(re.findall(f".{{0,80}}{MARKER}", text)[:3], [], f"{name} of {words}")
        return done

    def study(self, *words, status=(0, 1)):
        self.hidden(
            "sweep",
            *words,
            "--runs",
            2,
            "--runs-out",
            "out/runs.csv",
            forms="json md html csv xlsx",
            status=status,
        )
        self.hidden("sweep", *words, "--runs", 2, "--shard", "0/1", forms="shard", status=status)
        self.hidden("explain", *words, "--runs", 2, forms="json md html csv", status=status)
        self.hidden("roi", *words, "--runs", 2, forms="json md html csv xlsx", status=status)

    def applies(self):
        """Whether there is a patch. It must apply, and its reverse must restore every byte."""
        patch = self.out / "a.patch"
        if not patch.exists() or not patch.read_text():
            return False
        files = [self.folder / name for name in re.findall(r"(?m)^--- a/(.*)", patch.read_text())]
        before = [file.read_bytes() for file in files]
        subprocess.run(["git", "apply", patch], cwd=self.folder, check=True)
        self.patched = [file.read_text() for file in files]
        subprocess.run(["git", "apply", "-R", patch], cwd=self.folder, check=True)
        self.assertEqual([file.read_bytes() for file in files], before)
        return True

    def plant(self, file, spec, chance):
        """A string is unread if `check` and `sweep` say the same with the marker in its place."""
        text = file.read_text()
        if file.suffix in (".sh", ".conf"):
            return file.write_text(script_with_markers(text))

        def answers(keys):
            file.write_text(with_markers(text, keys))
            calls = (["check", spec], ["sweep", "--cluster", spec, *WORK, "--runs", 1])
            done = [self.call(*words, "--format", "json") for words in calls]
            return [(each.returncode, set(each.stdout.split())) for each in done]

        def is_unread(key):
            return all(
                status == usual_status and all(MARKER in word for word in words - usual_words)
                for (status, words), (usual_status, usual_words) in zip(answers({key}), usual)
            )

        try:
            keys = {name.value for _, node in mappings_of(text) for name, _ in node.value}
        except yaml.YAMLError:
            return None  # A template is no YAML yet.
        keys = {
            key for key in keys if not NAMES.fullmatch(key) and with_markers(text, {key}) != text
        }
        usual = answers(set())
        return file.write_text(
            with_settings(with_markers(text, set(filter(is_unread, keys))), chance)
        )

    def test_sample_specs(self):
        samples = [
            *(ROOT / "tests/data/specs").iterdir(),
            *(ROOT / "docs/examples/kubernetes").iterdir(),
        ]
        patches = 0
        for sample in sorted([*samples, ROOT / "docs/examples/bundle"]):
            with self.subTest(sample.name):
                spec = self.folder / sample.name
                shutil.rmtree(spec, ignore_errors=True)
                (shutil.copytree if sample.is_dir() else shutil.copy)(sample, spec)
                for file in sorted(spec.rglob("*.yml")) if sample.is_dir() else [spec]:
                    self.plant(file, spec, random.Random(file.name))
                # Some samples need a further file or a flag; then the error is the output.
                status = (0, 1, 2)
                self.hidden("check", spec, forms="json md html csv", status=status)
                self.study("--cluster", spec, *WORK, status=status)
                search = [
                    "optimize",
                    "--cluster",
                    spec,
                    *WORK,
                    *SEARCH,
                    "--set",
                    "optimize.vary=[availability, workers]",
                ]
                self.hidden(*search, forms="json md html csv xlsx patch", status=status)
                patches += self.applies()
                if not (self.out / "a.json").exists():
                    self.hidden(*search, forms="json md html csv xlsx", status=status)
        self.assertGreaterEqual(patches, 10)

    def test_a_scenario_with_its_policies_and_grid(self):
        cluster = CLUSTER | DATABRICKS
        scenario = self.write(
            "job.json",
            {
                "workload": {"takes": "10min"},
                "cluster": cluster,
                "policies": [
                    {"name": "a"},
                    {"name": "b", "cluster": cluster, "cluster.spark_env_vars.KEY": MARKER},
                ],
            },
        )
        self.hidden("check", scenario, forms="json md html csv")
        self.study(scenario)
        for grid in (
            {"cluster.spark_conf.spark.pin": [MARKER, MARKER + "2"]},
            {"cluster": [cluster]},
            {"cluster.docker_image": [DATABRICKS["docker_image"]]},
        ):
            for words in (
                f"sweep={json.dumps(grid)}",
                *(f"sweep.{k}={json.dumps(v)}" for k, v in grid.items()),
            ):
                self.hidden(
                    "sweep", scenario, "--set", words, "--runs", 2, forms="json html csv xlsx"
                )
        self.hidden("optimize", scenario, *SEARCH, forms="json md html csv xlsx")
        spec = json.loads((self.out / "a.json").read_text())["best"]["spec"]["new_cluster"]
        self.assertLessEqual(dict.fromkeys(SETTINGS, GAP).items(), spec["spark_conf"].items())

    def test_the_command_line(self):
        sets = [f"cluster.spark_conf.{name}={value}" for name, value in SETTINGS.items()]
        sets += [f"cluster.spark_env_vars.{name}={value}" for name, value in ENVIRONMENT.items()]
        sets += [
            f"cluster={json.dumps(DATABRICKS)}",
            f"cluster.docker_image={{url: {MARKER}}}",
            "cluster.spark_env_vars.SPARK_WORKER_OPTS=-Dspark.decommission.enabled=true "
            f"-Dpin={MARKER}",
        ]
        flags = [word for each in sets for word in ("--set", each)]
        job = self.write(
            "job.json", {"new_cluster": CLUSTER | {"spark_conf": {"spark.pin": "${PIN}"}}}
        )
        words = ["--cluster", job, "--var", f"PIN={MARKER}", *WORK, *flags]
        self.study(*words)
        self.hidden("optimize", *words, *SEARCH, forms="json md html csv xlsx")
        self.assertIn(f"fs.azure.account.key.lake={GAP}", (self.out / "a.json").read_text())
        self.hidden(
            "plan",
            ROOT / "scenarios/examples/estate.yaml",
            "--set",
            "horizon.length=1d",
            *flags,
            "--runs",
            1,
            "--save",
            "out/estate.yaml",
            forms="json md html csv xlsx",
        )

    def test_a_portfolio(self):
        cluster = CLUSTER | DATABRICKS | {"spark_env_vars": {"TOKEN": MARKER}}
        job = {
            "name": "nightly",
            "schedule": {"quartz_cron_expression": "0 0 2 * * ?", "timezone_id": "UTC"},
            "tasks": [{**TASK, "new_cluster": cluster}],
        }
        words = [
            "--jobs",
            self.write("job.json", job),
            "--history",
            "runs.csv",
            "--set",
            "horizon.length=3d",
            "--runs",
            2,
        ]
        self.hidden("plan", *words, "--save", "out/estate.yaml", forms="json md html csv xlsx")
        self.hidden("plan", *words, "--shard", "0/1", forms="shard")
        self.hidden(
            "merge", shutil.copy(self.out / "a.shard", self.folder), forms="json md html csv xlsx"
        )
        self.hidden("roi", *words, "--optimize", forms="json md html csv xlsx")
        self.hidden("optimize", *words, forms="json md html csv xlsx patch")
        self.assertTrue(self.applies())

    def test_event_logs(self):
        lines = (
            unpacked(ROOT / "tests/data/event-logs/chain_lose1_stage2.zstd").decode().splitlines()
        )
        events = list(map(json.loads, lines))
        migration = {
            "spark.decommission.enabled": "true",
            "spark.storage.decommission.enabled": "true",
        }
        for master in ("spark://host", f"k8s://https://{MARKER}", "yarn"):
            for event in events:
                for key in (key for key in event if key.endswith(("Properties", "Entries"))):
                    unread = [name for name in event[key] if not name.startswith("spark.")]
                    event[key] |= (
                        dict.fromkeys(unread, MARKER)
                        | SETTINGS
                        | migration
                        | {
                            "spark.master": master,
                            "spark.kubernetes.authenticate.oauthToken": MARKER,
                            "spark.executorEnv.TOKEN": MARKER,
                            "spark.dynamicAllocation.note": MARKER,
                        }
                    )
            log = self.write("log.json", "\n".join(map(json.dumps, events)) + "\n")
            self.hidden(
                "profile",
                log,
                "--runs",
                2,
                "--tables",
                "out/tables",
                "--workload",
                "out/workload.json",
                forms="json md html csv",
            )
            self.assertIn(
                f'fallbackStorage.path": "{GAP}"', (self.out / "workload.json").read_text()
            )
            self.study("--event-log", log)
        self.hidden(
            "optimize",
            "--event-log",
            log,
            *SEARCH,
            "--set",
            "optimize.vary=[availability]",
            forms="json md",
        )
        self.hidden("calibrate", log, forms="json md html csv", status=(0, 1, 2))

    def test_errors_and_findings(self):
        self.hidden(
            "check", self.write("cut.json", f'{{"spark_conf": {{"pin": "{MARKER}\\q"}}'), status=[2]
        )
        script = f"aws emr-containers start-job-run --job-driver pin={MARKER},path=$BUCKET\n"
        self.hidden("check", self.write("run.sh", script), status=[2])
        paths = (
            "spark_conf.fs.azure.account.key.lake",
            "spark_env_vars.TOKEN",
            "docker_image.basic_auth.password",
        )
        policy = self.write(
            "policy.json", {path: {"type": "fixed", "value": MARKER + "2"} for path in paths}
        )
        done = self.hidden(
            "check",
            self.write("job.json", {"new_cluster": CLUSTER | DATABRICKS}),
            "--cluster-policy",
            policy,
            forms="json md html csv",
            status=[1],
        )
        self.assertIn("spark_env_vars.TOKEN", done.stdout)
        self.hidden("check", policy, forms="json md html csv")

    def test_a_new_job_cluster_has_gaps_and_references(self):
        job = {"name": "nightly", "tasks": [{**TASK, "existing_cluster_id": "c"}]}
        shared = (
            CLUSTER
            | DATABRICKS
            | {
                "cluster_id": "c",
                "autotermination_minutes": 60,
                "custom_tags": {"owner": "data"},
                "spark_env_vars": {"TOKEN": MARKER, "KEY": "{{secrets/etl/key}}"},
            }
        )
        self.hidden(
            "optimize",
            "--cluster",
            self.write("job.json", job),
            "--cluster",
            self.write("c.json", shared),
            *WORK,
            *SEARCH,
            "--set",
            "optimize.vary=[compute]",
            forms="md patch",
        )
        self.assertTrue(self.applies())
        copy = json.loads(self.patched[0])["job_clusters"][0]["new_cluster"]
        self.assertEqual(copy["spark_env_vars"], {"TOKEN": GAP, "KEY": "{{secrets/etl/key}}"})
        self.assertEqual(copy["custom_tags"], {"owner": "data"})
        self.assertRegex((self.out / "a.md").read_text(), r"replace each VALUE.?_LEFT")

    def test_a_secret_on_a_changed_line_stops_the_patch_but_not_the_advice(self):
        job = {"max_retries": 1, "new_cluster": CLUSTER | DATABRICKS}
        # Decommissioning is left out: its line holds a secret in the indented file too.
        levers = ["--set", "optimize.vary=[availability, base, workers, node_types]"]
        advice = []
        for indent, status in ((2, 0), (None, 2)):
            done = self.hidden(
                "optimize",
                "--cluster",
                self.write("job.json", job, indent),
                *WORK,
                *SEARCH,
                *levers,
                forms="json patch",
                status=[status],
            )
            self.assertEqual(self.applies(), status == 0)
            advice.append(json.loads((self.out / "a.json").read_text())["best"]["spec"])
        self.assertIn("may be a secret", done.stderr)
        self.assertEqual(*advice)

    def test_a_loose_word_that_looks_like_a_secret_stops_the_patch(self):
        submit = "spark-submit --master k8s://h --conf spark.executor.instances=12 app.py"
        for words in (f"-p {MARKER}", f"-p{MARKER}", f"scott/{MARKER}@db", f"# password {MARKER}"):
            script = self.write("run.sh", f"{submit} {words}\n")
            self.hidden("optimize", "--cluster", script, *WORK, *SEARCH, forms="patch", status=[2])

    def test_a_lever_whose_line_may_hold_a_secret_is_passed_over(self):
        job = json.dumps({"new_cluster": CLUSTER | {"spark_env_vars": 0}}, indent=2)
        job = self.write("job.json", job.replace(": 0", f': {{"TOKEN": "{MARKER}"}}'))
        only = ["--set", "optimize.vary=[availability, decommissioning]"]
        self.hidden("optimize", "--cluster", job, *WORK, *SEARCH, *only, forms="json patch")
        self.assertTrue(self.applies())
        self.assertIn("TOKEN", json.loads((self.out / "a.json").read_text())["passed_over"][0])

    def test_a_file_that_is_written_again_keeps_its_mode(self):
        for mode in (0o600, 0o640, 0o666):
            report = self.folder / self.write("report.json", "")
            report.chmod(mode)
            self.hidden("sweep", "--runs", 1, "--out", report)
            self.assertEqual(report.stat().st_mode & 0o777, mode)
            self.assertTrue(report.read_text())


if __name__ == "__main__":
    unittest.main()
