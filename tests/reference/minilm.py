"""Prints all-MiniLM-L6-v2's vectors for a JSON list of texts, as ONNX Runtime computes them."""

import json
import sys
from pathlib import Path

import numpy
from onnxruntime import InferenceSession
from tokenizers import Tokenizer

folder, texts = Path(sys.argv[1]), json.loads(sys.argv[2])
tokenizer = Tokenizer.from_file(str(folder / "model/tokenizer.json"))
tokenizer.no_padding()
tokenizer.enable_truncation(256)
session = InferenceSession(folder / "model.onnx")


def embed(text: str) -> list[float]:
    ids = numpy.array([tokenizer.encode(text).ids], dtype=numpy.int64)
    inputs = {
        "input_ids": ids,
        "attention_mask": numpy.ones_like(ids),
        "token_type_ids": numpy.zeros_like(ids),
    }
    mean = session.run(None, inputs)[0][0].mean(axis=0)
    return [float(number) for number in mean / numpy.linalg.norm(mean)]


print(json.dumps([embed(text) for text in texts]))
