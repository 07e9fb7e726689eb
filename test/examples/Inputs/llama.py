"""Runs tiny models on Level Zero, against the interpreter and against NumPy."""

import json
import shutil
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np

HIDDEN, HEADS, KV_HEADS, DIM, MLP, VOCABULARY, LAYERS = 128, 4, 2, 32, 256, 200, 2
PROMPTS = [list(range(3, 192, 9)), [7], [199, 0, 5]]
NEW_TOKENS = 4
WINDOW = 9
TOLERANCE = 0.02


def run(model, device, bits):
    """The new tokens, and the logits of each sequence."""
    command = ["tilejit-llama", model, "--device", device, "--bits", str(bits)]
    command += ["--tokens", str(NEW_TOKENS), "--logits", "logits"]
    command += [f"--prompt={','.join(map(str, prompt))}" for prompt in PROMPTS]
    lines = subprocess.check_output(command, text=True).splitlines()
    tokens = [list(map(int, line.split())) for line in lines]
    rows = np.fromfile("logits", np.float32).reshape(-1, VOCABULARY)
    *parts, steps = np.split(rows, np.cumsum([len(prompt) for prompt in PROMPTS]))
    logits = [np.vstack([p, steps[i :: len(parts)]]) for i, p in enumerate(parts)]
    for own, found in zip(tokens, logits, strict=True):
        assert own == list(found[-NEW_TOKENS:].argmax(1))
    return tokens, logits


def compare(found, expected):
    error = np.abs(found - expected).max() / np.abs(expected).max()
    assert error <= TOLERANCE, error


def draw_weights():
    """Matrices are multiples of a step from -8 to 7, which 4 bits hold exactly."""
    random = np.random.default_rng(1)

    def draw(rows, columns):
        steps = random.integers(-7, 8, (rows, columns))
        steps[:, ::128] = -8
        return steps / 64

    weights = {
        "model.embed_tokens": draw(VOCABULARY, HIDDEN),
        "model.norm": random.integers(4, 12, HIDDEN) / 8,
        "lm_head": draw(VOCABULARY, HIDDEN),
    }
    for layer in range(LAYERS):
        own = {
            "input_layernorm": random.integers(4, 12, HIDDEN) / 8,
            "self_attn.q_proj": draw(HEADS * DIM, HIDDEN) * 2,
            "self_attn.k_proj": draw(KV_HEADS * DIM, HIDDEN),
            "self_attn.v_proj": draw(KV_HEADS * DIM, HIDDEN),
            "self_attn.o_proj": draw(HIDDEN, HEADS * DIM),
            "post_attention_layernorm": random.integers(4, 12, HIDDEN) / 8,
            "mlp.gate_proj": draw(MLP, HIDDEN),
            "mlp.up_proj": draw(MLP, HIDDEN),
            "mlp.down_proj": draw(HIDDEN, MLP) / 2,
        }
        weights |= {f"model.layers.{layer}.{name}": w for name, w in own.items()}
    return weights


def save(weights, folder):
    """In two files, of two types."""
    folder.mkdir()
    config = {
        "model_type": "mistral",
        "hidden_size": HIDDEN,
        "num_attention_heads": HEADS,
        "num_key_value_heads": KV_HEADS,
        "intermediate_size": MLP,
        "vocab_size": VOCABULARY,
        "num_hidden_layers": LAYERS,
        "sliding_window": WINDOW,
        "rope_theta": 100,
        "rope_scaling": {"rope_type": "linear", "factor": 2},
    }
    (folder / "config.json").write_text(json.dumps(config), "utf-8-sig")
    for shard, (kind, dtype) in enumerate([("BF16", ml_dtypes.bfloat16), ("F32", "f")]):
        header, data = {"__metadata__": {"format": "pt"}}, b""
        for name, array in list(weights.items())[shard::2]:
            start = len(data)
            data += array.astype(dtype).tobytes()
            place = {"shape": array.shape, "data_offsets": [start, len(data)]}
            header[f"{name}.weight"] = {"dtype": kind, **place}
        text = json.dumps(header).encode()
        path = folder / f"model-{shard}.safetensors"
        path.write_bytes(len(text).to_bytes(8, "little") + text + data)


def normalize(x, weight):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-6) * weight


def attend(queries, keys, values):
    count = len(queries)
    angles = np.arange(count)[:, None] / 2 * 100 ** -(np.arange(0, DIM, 2) / DIM)

    def rotate(x):
        low, high = np.split(x.reshape(count, -1, DIM), 2, -1)
        return (low + 1j * high) * np.exp(1j * angles)[:, None]

    keys = rotate(keys).repeat(HEADS // KV_HEADS, 1)
    values = values.reshape(count, -1, DIM).repeat(HEADS // KV_HEADS, 1)
    scores = np.einsum("qhd,khd->hqk", rotate(queries), keys.conj()).real / DIM**0.5
    shares = np.triu(np.tril(np.exp(scores)), 1 - WINDOW)
    shares /= shares.sum(-1, keepdims=True)
    return np.einsum("hqk,khd->qhd", shares, values).reshape(count, -1)


def forward(weights, tokens):
    x = weights["model.embed_tokens"][tokens]
    for layer in range(LAYERS):
        start = f"model.layers.{layer}."
        own = {name.removeprefix(start): w.T for name, w in weights.items()}
        h = normalize(x, own["input_layernorm"])
        mixed = attend(*(h @ own[f"self_attn.{part}_proj"] for part in "qkv"))
        x = x + mixed @ own["self_attn.o_proj"]
        h = normalize(x, own["post_attention_layernorm"])
        gate, up = h @ own["mlp.gate_proj"], h @ own["mlp.up_proj"]
        x = x + gate / (1 + np.exp(-gate)) * up @ own["mlp.down_proj"]
    return normalize(x, weights["model.norm"]) @ weights["lm_head"].T


def start(files):
    """Runs a copy of the model, with keys added to its JSON files."""
    shutil.rmtree("copy", ignore_errors=True)
    shutil.copytree("model", "copy")
    shutil.copy("copy/model-0.safetensors", "copy/consolidated.safetensors")
    shards = {"a": "model-0.safetensors", "b": "model-1.safetensors"}
    index = {"model.safetensors.index.json": {"weight_map": shards}}
    for name, keys in (index | files).items():
        file = Path("copy", name)
        old = json.loads(file.read_bytes()) if file.exists() else {}
        file.write_text(json.dumps(old | keys))
    command = ["tilejit-llama", "copy", "--prompt=7", f"--tokens={NEW_TOKENS}"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def check_configs():
    tokens = start({"config.json": {"quantization_config": None}}).stdout.split()
    assert len(tokens) == NEW_TOKENS
    ended = start({"generation_config.json": {"eos_token_id": [int(tokens[1])]}})
    assert ended.stdout.split() == tokens[: tokens.index(tokens[1]) + 1]
    for key, value in (
        ("rope_theta", 0),
        ("rms_norm_eps", -1),
        ("model_type", None),
        ("model_type", "qwen2"),
        ("partial_rotary_factor", 0.5),
        ("hidden_size", 128.7),
        ("hidden_size", "128"),
        ("tie_word_embeddings", "no"),
        ("eos_token_id", ["2"]),
    ):
        refused = start({"config.json": {key: value}})
        assert refused.returncode == 1
        assert f"config.json: expected {key} to be" in refused.stderr, refused.stderr


def main(device="ze:0"):
    weights = draw_weights()
    save(weights, Path("model"))
    check_configs()
    for bits in (16, 4):
        results = zip(PROMPTS, *run("model", device, bits), strict=True)
        for prompt, tokens, logits in results:
            compare(logits, forward(weights, prompt + tokens[:-1]))
        # A near tie may send the two apart after their first new token.
        pairs = (run("tiny", own, bits)[1] for own in (device, "reference"))
        for prompt, found, expected in zip(PROMPTS, *pairs, strict=True):
            compare(found[: len(prompt)], expected[: len(prompt)])


if __name__ == "__main__":
    main()
