"""Compares the logits of tilejit-llama with those of Hugging Face transformers.

It fails if ours are further from its f32 logits than twice its bf16 logits are.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

TEXT = "Explain, step by step, why the sky is blue by day and red at sunset."
TOKENS = 64


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("folder")
    parser.add_argument("--device", default="ze:0")
    options = parser.parse_args()
    tokenizer = AutoTokenizer.from_pretrained(options.folder)
    prompt = tokenizer.encode(TEXT)

    # The prompt goes through prefill, and the rest through decode.
    with TemporaryDirectory() as scratch:
        file = Path(scratch, "logits")
        command = [options.program, options.folder, f"--device={options.device}"]
        command += [f"--prompt={','.join(map(str, prompt))}", f"--logits={file}"]
        command += [f"--tokens={TOKENS - len(prompt) + 1}"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        ours = np.fromfile(file, np.float32).reshape(TOKENS, -1)
    tokens = prompt + ours[len(prompt) - 1 : -1].argmax(1).tolist()
    print(tokenizer.decode(tokens))

    with torch.no_grad():
        exact, rounded = (
            AutoModelForCausalLM.from_pretrained(options.folder, torch_dtype=dtype)(
                torch.tensor([tokens])
            )
            .logits[0]
            .float()
            .numpy()
            for dtype in (torch.float32, torch.bfloat16)
        )
    errors = [np.abs(logits - exact) for logits in (ours, rounded)]
    for name, error in zip(("tilejit", "transformers in bf16"), errors, strict=True):
        print(f"{name}: largest error {error.max():.3f}, mean {error.mean():.4f}")
    return int(errors[0].max() > 2 * errors[1].max())


if __name__ == "__main__":
    sys.exit(main())
