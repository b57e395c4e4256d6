// Command tinygguf writes a language model of random weights, small enough to
// load at once. It talks nonsense, but a real server can serve it.
//
//	tinygguf FILE
package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
)

// The model is one Llama block over single bytes.
const (
	width  = 32
	heads  = 2
	window = 4096
)

// Numbers that the GGUF format fixes.
const (
	version   = 3
	alignment = 32

	typeUint32, typeInt32, typeFloat32, typeString, typeArray uint32 = 4, 5, 6, 8, 9
	tensorFloat32                                             uint32 = 0

	tokenNormal, tokenUnknown, tokenControl, tokenByte int32 = 1, 2, 3, 6
)

// section is a counted run of little-endian records.
type section struct {
	bytes.Buffer
	count uint64
}

func (s *section) put(values ...any) {
	for _, value := range values {
		if text, ok := value.(string); ok {
			s.put(uint64(len(text)), []byte(text))
		} else if err := binary.Write(s, binary.LittleEndian, value); err != nil {
			log.Fatal(err)
		}
	}
}

func (s *section) record(values ...any) {
	s.put(values...)
	s.count++
}

func (s *section) align() { s.Write(make([]byte, -s.Len()&(alignment-1))) }

// vocabulary has the special tokens, every byte, and then the words that the model may say.
func vocabulary() (tokens []string, kinds []int32) {
	tokens, kinds = []string{"<unk>", "<s>", "</s>"}, []int32{tokenUnknown, tokenControl, tokenControl}
	for b := range 256 {
		tokens, kinds = append(tokens, fmt.Sprintf("<0x%02X>", b)), append(kinds, tokenByte)
	}
	for letter := 'a'; letter <= 'z'; letter++ {
		tokens, kinds = append(tokens, string(letter)), append(kinds, tokenNormal)
	}
	return tokens, kinds
}

func metadata(tokens []string, kinds []int32) *section {
	s := &section{}
	s.record("general.architecture", typeString, "llama")
	s.record("llama.context_length", typeUint32, uint32(window))
	s.record("llama.embedding_length", typeUint32, uint32(width))
	s.record("llama.feed_forward_length", typeUint32, uint32(width))
	s.record("llama.block_count", typeUint32, uint32(1))
	s.record("llama.attention.head_count", typeUint32, uint32(heads))
	s.record("llama.attention.layer_norm_rms_epsilon", typeFloat32, float32(1e-5))
	s.record("tokenizer.ggml.model", typeString, "llama")
	s.record("tokenizer.ggml.token_type", typeArray, typeInt32, uint64(len(kinds)), kinds)
	s.record("tokenizer.ggml.tokens", typeArray, typeString, uint64(len(tokens)))
	for _, token := range tokens {
		s.put(token)
	}
	return s
}

func tensors(kinds []int32) (index, data *section) {
	index, data = &section{}, &section{}
	random := rand.New(rand.NewPCG(1, 2))
	noise := func(rows int) []float32 {
		weights := make([]float32, rows*width)
		for i := range weights {
			weights[i] = float32(random.NormFloat64())
		}
		return weights
	}
	add := func(name string, weights []float32) {
		shape := []uint64{width, uint64(len(weights) / width)}
		index.record(name+".weight", uint32(len(shape)), shape, tensorFloat32, uint64(data.Len()))
		data.put(weights)
		data.align()
	}
	add("token_embd", noise(len(kinds)))
	for _, name := range []string{"output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"} {
		add(name, noise(1))
	}
	for _, name := range []string{"attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"} {
		add("blk.0."+name, noise(width))
	}
	// Only letters get weight, so the likeliest token is always text, and never the end.
	output := noise(len(kinds))
	for token, kind := range kinds {
		if kind != tokenNormal {
			clear(output[token*width:][:width])
		}
	}
	add("output", output)
	return index, data
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: tinygguf FILE")
	}
	tokens, kinds := vocabulary()
	meta := metadata(tokens, kinds)
	index, data := tensors(kinds)
	var file section
	file.put([]byte("GGUF"), uint32(version), index.count, meta.count, meta.Bytes(), index.Bytes())
	file.align()
	file.put(data.Bytes())
	if err := os.WriteFile(os.Args[1], file.Bytes(), 0o644); err != nil {
		log.Fatal(err)
	}
}
