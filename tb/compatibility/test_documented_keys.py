"""The options, JSON keys and CSV columns that the manual shows and no test in tb/apps covers."""

from pathlib import Path

import numpy as np

NVFP4 = (
    "--kind mxf4nvf4 --a-type e2m1 --b-type e2m1 --d-type f32 --scale-type ue4m3 --scale-vec 4"
    " --sparse"
)


def has(report, keys="", **values):
    """Later releases may add keys."""
    assert set(keys.split()) <= report.keys()
    assert {key: report[key] for key in values} == values


def test_validate(tcgen05):
    report = tcgen05.json("validate vectors-b200.jsonl --coverage")
    path = next(row for row in report["coverage"] if row["operation"] == "i8.s8.s8.s32.sat")
    has(path, b200_words=1, other_device_words=0, other_model_words=0)

    Path("results.hex").write_text("40000000 40000000 41000000 40400000 40800000 41800000\n")
    report = tcgen05.json("validate vectors-tile.jsonl --results results.hex", status=1)
    has(report, "causes let_through", mismatches=1)
    has(report["first_mismatches"][0], results_line=1, address=5)


def test_gemm(tcgen05):
    np.save("a.npy", np.float32([[1 + 3 * 2**-12]]))  # Three quarters of tf32's last place.
    np.save("b.npy", np.float32([[1]]))
    files = "--a a.npy --b b.npy --out d.npy"
    report = tcgen05.json(f"gemm {files} --op tf32 --tf32-rounding nearest_even")
    assert np.load("d.npy").item() == 1 + 2**-10
    has(report, "modelled_seconds host_seconds")

    np.save("a.npy", np.uint8([[0x42, 0x42]]))  # 1, 2, 1, 2.
    np.save("metadata.npy", np.uint32([[4]]))
    np.save("b.npy", np.full((4, 1), 0x22, np.uint8))  # Eight ones.
    np.save("scale.npy", np.full((128, 4), 0x40, np.uint8))  # 2.
    report = tcgen05.json(
        f"gemm {NVFP4} {files} --packed --metadata metadata.npy --scale-layout interleaved"
        " --scale-a scale.npy --scale-b scale.npy --tensor-scale-a 3 --tensor-scale-b 5"
    )
    assert np.load("d.npy").item() == 6 * 2 * 2 * 3 * 5
    has(report["b"], conversion="words", tensor_scale=5)


def test_explain(tcgen05):
    command = "explain --op bf16 --a 1 --b 1 --repeat 64"  # Four steps.
    assert len(tcgen05.run(f"{command} --max-steps 2").stdout) < len(tcgen05.run(command).stdout)


def test_generate(tcgen05):
    report = tcgen05.json("generate --op bf16 --count 2 --uniform")
    has(report, "missed_bins", stimulus="uniform")
    has(report["bins"][0], "name meaning possible words")


def test_timing_and_sweep(tcgen05):
    has(tcgen05.json("timing --op bf16 --m 256 --n 256 --k 1024"), "l2_cycles dram_cycles")
    has(tcgen05.rows("sweep sweep.json")[0], "dram_cycles largest_error sweep_id")


def test_ptx(tcgen05):
    report = tcgen05.json("ptx mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 --layout b")
    has(report["layout"], element_offset=0, element_bits=16, slot_bits=16)


def test_tosa(tcgen05):
    has(tcgen05.json("tosa layer.mlir --check")["operations"][0], "downgrades")


def test_a_foreign_device_is_no_evidence_for_the_b200(tcgen05):
    records = Path("vectors-b200.jsonl").read_text().split("\n", 1)[1]
    header = '{"format":"tcgen05-vectors","version":2,"origin":"hardware","device":"a B200 clone"}'
    Path("clone.jsonl").write_text(f"{header}\n{records}")
    report = tcgen05.json("validate clone.jsonl --coverage")
    has(report["sources"][0], arch="other", mismatches=0)
    assert not any(row["b200_words"] or row["other_device_words"] for row in report["coverage"])
