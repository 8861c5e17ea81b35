"""Writes a one-layer model with random weights and one token a byte: tiny_model.py FILE."""

import sys

import gguf
import numpy

WIDTH = 32
SPECIAL = [
    ("<unk>", gguf.TokenType.UNKNOWN),
    ("<s>", gguf.TokenType.CONTROL),
    ("</s>", gguf.TokenType.CONTROL),
]
BYTES = [(f"<0x{byte:02X}>", gguf.TokenType.BYTE) for byte in range(256)]
# A space is written this way, and would otherwise take three tokens.
VOCABULARY = [*SPECIAL, *BYTES, ("\u2581", gguf.TokenType.NORMAL)]

writer = gguf.GGUFWriter(sys.argv[1], "llama")
writer.add_context_length(32768)
writer.add_embedding_length(WIDTH)
writer.add_feed_forward_length(WIDTH)
writer.add_block_count(1)
writer.add_head_count(1)
writer.add_head_count_kv(1)
writer.add_layer_norm_rms_eps(1e-5)
writer.add_tokenizer_model("llama")
writer.add_token_list([text for text, _ in VOCABULARY])
writer.add_token_types([kind for _, kind in VOCABULARY])
writer.add_token_scores([0.0] * len(VOCABULARY))

random = numpy.random.default_rng(1)


def weights(rows):
    return random.normal(0, 0.02, (rows, WIDTH)).astype(numpy.float32)


# Only letters can win, since the server refuses to hand over an answer that is not UTF-8.
output = weights(len(VOCABULARY))
letters = range(len(SPECIAL) + ord("a"), len(SPECIAL) + ord("z") + 1)
output[[token not in letters for token in range(len(VOCABULARY))]] = 0

writer.add_tensor("token_embd.weight", weights(len(VOCABULARY)))
writer.add_tensor("output.weight", output)
for name in ["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"]:
    writer.add_tensor(f"{name}.weight", numpy.ones(WIDTH, numpy.float32))
for name in ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"]:
    writer.add_tensor(f"blk.0.{name}.weight", weights(WIDTH))

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
