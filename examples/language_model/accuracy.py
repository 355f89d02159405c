"""What do a recipe and the accumulator's width do to a language model's predictions?

Prints perplexity, and KL divergence from the native f32 model. Needs torch and transformers.

text.txt is from Letter I of Isabella L. Bird's "A Lady's Life in the Rocky Mountains" (1879),
without the footnotes. It is in the public domain: the author died in 1904.
"""

import argparse
import csv
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm
from transformers import AutoModelForCausalLM, AutoTokenizer

import tcgen05.torch

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXT = Path(__file__).with_name("text.txt")
WINDOW = 512  # Tokens in one forward pass. Each pass starts without context.

# Each point's arguments for `emulate`. These have the B200's accumulator.
RECIPES: dict[str, dict[str, Any]] = {
    "per_tensor": {"op": "e4m3", "recipe": "per_tensor"},
    "per_row": {"op": "e4m3", "recipe": "per_row"},
    "per_block": {"op": "e4m3", "recipe": "per_block"},
    "mxfp8_down": {"op": "mxfp8", "scale_rounding": "down"},
    "mxfp8_up": {"op": "mxfp8", "scale_rounding": "up"},
    "mxfp4": {"op": "mxfp4"},
    "nvfp4": {"op": "nvfp4"},
}
# 13 bits is an H100's wgmma.
WIDTHS: dict[str, dict[str, Any]] = {
    f"{bits}_bits{suffix}": {
        **RECIPES["per_row"],
        "datapath": {"fraction_bits": bits, "result_bits": bits},
        **restarts,
    }
    for bits in (13, 11, 9, 7)
    for suffix, restarts in (("", {}), ("_restart", {"restart_k": 128}))
}
POINTS = RECIPES | WIDTHS


def load(name: str, text: Path, count: int) -> tuple[Any, torch.Tensor]:
    """Returns the model in f32, and the text's first `count` tokens."""
    words = text.read_text(encoding="utf-8-sig")
    tokens = AutoTokenizer.from_pretrained(name)(words, verbose=False).input_ids
    if not 2 <= count <= len(tokens):
        raise ValueError(f"--tokens must be from 2 to {len(tokens)}, the length of {text}")
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    return model, torch.tensor(tokens[:count])


def emulate(model: Any, point: str) -> Any:
    """Leaves the output head in f32, as quantised checkpoints usually do."""
    head = [name for name, each in model.named_modules() if each is model.get_output_embeddings()]
    return tcgen05.torch.emulate(**POINTS[point], model=model, exclude=head, measure_error=False)


def predict(model: Any, windows: list[torch.Tensor], bar: Any) -> Iterator[torch.Tensor]:
    """Yields each window's log-probabilities for all its tokens but the first."""
    for window in windows:
        yield model(window[None], use_cache=False).logits[0, :-1].log_softmax(-1)
        bar.update()


def score(
    predictions: Iterable[torch.Tensor], native: list[torch.Tensor], windows: list[torch.Tensor]
) -> tuple[float, float]:
    """Returns the perplexity, and the mean of KL(native || predictions) in nats."""
    loss = divergence = 0.0
    for log_q, log_p, window in zip(predictions, native, windows, strict=True):
        loss -= log_q.gather(1, window[1:, None]).sum().item()
        divergence += (log_p - log_q).mul_(log_p.exp()).sum().item()
    count = sum(len(window) - 1 for window in windows)
    return math.exp(loss / count), divergence / count


def study(
    model: Any, tokens: torch.Tensor, points: list[str]
) -> Iterator[tuple[str, float, float]]:
    windows = [window for window in tokens.split(WINDOW) if len(window) > 1]
    with tqdm(total=len(windows) * (1 + len(points)), unit="pass", disable=None) as bar:
        native = list(predict(model, windows, bar))
        yield "native", *score(native, native, windows)
        for point in points:
            bar.set_description(point)
            with emulate(model, point) as run:
                result = score(predict(model, windows, bar), native, windows)
            yield point, *result
    left = Counter(reason for _, reason in {(each.name, each.reason) for each in run.skipped})
    print(f"Layers emulated: {len({layer.name for layer in run.layers})}")
    print("Layers left native:", ", ".join(f"{n} ({why})" for why, n in left.most_common()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path, help="a new CSV file, which gets each row as it comes")
    parser.add_argument("--model", default=MODEL, help="a name on Hugging Face, or a folder")
    parser.add_argument("--text", type=Path, default=TEXT, help="a UTF-8 file")
    parser.add_argument(
        "--tokens", type=int, default=2048, help="each takes 4 bytes for every vocabulary entry"
    )
    parser.add_argument("--points", nargs="+", choices=POINTS, default=list(POINTS))
    arguments = parser.parse_args()
    try:
        model, tokens = load(arguments.model, arguments.text, arguments.tokens)
        file = arguments.out.open("x", newline="", buffering=1)
    except (OSError, ValueError) as cause:
        parser.error(str(cause))

    with file, torch.no_grad():
        table = csv.writer(file)
        table.writerow(["point", "perplexity", "kl"])
        print(f"{'':16}{'Perplexity':>12}{'KL':>10}")
        for point, perplexity, divergence in study(model, tokens, arguments.points):
            table.writerow([point, perplexity, divergence])
            tqdm.write(f"{point:16}{perplexity:12.2f}{divergence:10.4f}")


if __name__ == "__main__":
    main()
