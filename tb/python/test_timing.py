"""Timing and configurations. The cycles are SemiAnalysis's for a B200, or worked by hand."""

import numpy as np
import pytest

import tcgen05


def test_an_instruction():
    timing = tcgen05.instruction_timing("bf16", 256, 256, cta_group=2)
    assert (timing.interval, timing.latency, timing.measured) == (128, 298, True)
    wide = tcgen05.instruction_timing("bf16", config={"timing": {"array_scale": np.int64(2)}})
    assert (wide.interval, wide.limit, wide.measured) == (96, "smem", False)


def test_an_instruction_is_the_configurations_by_default():
    config = {"timing.instruction": {"n": 64, "a_from": "tmem"}}
    assert tcgen05.instruction_timing("bf16", config=config).interval == 128 * 64 * 16 // 4096
    assert tcgen05.instruction_timing("bf16", a_from="smem", config=config).interval == 48


def test_a_gemm_on_the_machine_of_a_file(tmp_path):
    path = tmp_path / "one.json"
    path.write_text('{"timing.sm_count": 1}')
    timing = tcgen05.gemm_timing("bf16", 256, 256, 16, tile=(128, 256), config=path)
    assert (timing.tile, timing.waves, timing.bound_cycles) == (
        tcgen05.GemmTile(128, 256, stages=228 * 1024 // (128 * (128 + 256))),
        2,
        128 + 264,
    )


def test_a_preset_or_an_arch_chooses_the_device():
    def timed(**how):
        return tcgen05.gemm_timing("e4m3", 16, 8192, 8192, **how)

    h100 = timed(preset="h100")
    assert h100 == timed(config={"preset": "h100"}) == timed(arch="sm_90")
    assert h100 == timed(preset="h100", config={"preset": "a100"})
    assert h100.bound_seconds == pytest.approx(8192 * 8192 / 3.35e12, rel=0.02)
    assert tcgen05.read_config(preset="a100")["timing"]["sm_count"] == 108
    with pytest.raises(ValueError, match="no preset has the times of sm_89"):
        timed(arch="sm_89")
    with pytest.raises(ValueError, match="an A100 does not have"):
        timed(preset="a100")
    with pytest.raises(ValueError, match="only whole GEMMs"):
        tcgen05.instruction_timing("bf16", preset="h100")


def test_the_forecast_takes_a_batch_weights_stages_and_quantising():
    def timed(op="nvfp4", **how):
        return tcgen05.gemm_timing(op, 16, 8192, 8192, **how)

    bare, whole = timed(), timed(quantise_a=True)
    assert bare.breakdown["quantising"] == 0 < whole.breakdown["quantising"]
    assert sum(whole.breakdown.values()) == pytest.approx(whole.seconds)
    assert bare.bound_seconds < bare.seconds < timed(batch=4).seconds < 4 * bare.seconds
    assert timed("bf16.sp", weights="b").seconds < 0.8 * timed("bf16.sp").seconds
    assert timed(tile=bare.tile).seconds == bare.seconds
    assert timed(tile=bare.tile._replace(stages=2)).seconds > bare.seconds


def test_a_configurations_datapath_is_used_and_labelled():
    a, b = tcgen05.encode("e4m3", [[448, 2**-6]]), tcgen05.encode("e4m3", [[1], [1]])
    narrow = tcgen05.read_config({"datapath.fraction_bits": 13})["datapath"]
    report = tcgen05.gemm_report(a, b, datapath=narrow)
    assert (report.d[0, 0], report.arithmetic) == (448, "own datapath, not Blackwell")
    report = tcgen05.gemm_report(a, b, datapath=tcgen05.read_config()["datapath"])
    assert (report.d[0, 0], report.arithmetic) == (448 + 2**-6, "sm_100 tcgen05")


def test_errors_name_the_cause():
    with pytest.raises(ValueError, match=r"did you mean timing\.sm_count"):
        tcgen05.read_config({"sm_cuont": 1})
    with pytest.raises(TypeError, match="config"):
        tcgen05.read_config(3)
    with pytest.raises(TypeError, match="tile"):
        tcgen05.gemm_timing("bf16", 1, 1, 1, tile=128)


def test_a_modules_key_is_read_and_said_to_change_nothing() -> None:
    config = tcgen05.read_config({"accelerator.dma.bytes_per_cycle": 128})
    assert config["accelerator"]["dma"]["bytes_per_cycle"] == 128
    with pytest.warns(UserWarning, match="dma.bytes_per_cycle changes nothing"):
        tcgen05.gemm_timing("bf16", 256, 256, 256, config=config)


def test_a_saved_configuration_is_refused_with_another_preset() -> None:
    saved = tcgen05.read_config(preset="h100")
    with pytest.raises(ValueError, match="cannot be used with the preset h200"):
        tcgen05.gemm_timing("bf16", 256, 256, 256, config=saved, preset="h200")


def test_a_bf16_accumulator_is_timed_only_with_a_datapath() -> None:
    op, own = "f16.bf16.bf16.bf16", {"datapath.rounding": "nearest_even"}
    with pytest.raises(ValueError, match="needs a datapath"):
        tcgen05.instruction_timing(op)
    with pytest.raises(ValueError, match="needs a datapath"):
        tcgen05.gemm_timing(op, 256, 256, 256)
    assert tcgen05.instruction_timing(op, config=own).interval == 128 * 256 * 16 // 4096
    timing = tcgen05.gemm_timing(op, 256, 256, 256, arch="sm_100", config=own)
    assert timing.dram_traffic_bytes == 3 * 256 * 256 * 2
