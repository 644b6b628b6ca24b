// What the rules of ONNX Runtime's own operators need not read, with the values that their kernels take.
// `analysis/closed_world.h` gives the notation.
#include "ops/microsoft/families.h"

namespace sw::microsoft {
namespace {

void list_checked(OpTable::Domain ms) {
  ms.set_harmless("Attention QAttention", "#6 do_rotary=0 mask_filter_value rotary_embedding_dim scale unidirectional");
  ms.set_harmless("GroupQueryAttention",
                  "causal=0|1 k_norm_epsilon q_norm_epsilon qk_norm_epsilon qk_output=0..2 rotary_interleaved scale "
                  "sliding_window_cache=0|1 "
                  "smooth_softmax softcap k_quant_type=NONE|PER_TENSOR|PER_CHANNEL");
  ms.set_harmless("MRotaryEmbedding", "interleaved mrope_layout=0|1 num_heads=0.. rotary_embedding_dim=0.. scale");
  ms.set_harmless("LinearAttention", "chunk_size scale update_rule=linear|gated|delta|gated_delta");
  ms.set_harmless("GatedDeltaNet",
                  "beta_activation=none|sigmoid chunk_size=1.. gate_activation=none|softplus|qwen|sigmoid|kda "
                  "qk_l2_norm scale update_rule=linear|gated|delta|gated_delta");
  ms.set_harmless("CausalConvWithState VarlenCausalConvWithState",
                  "activation=none|silu|swish channels_last=0|1 delta_offset=0 group_size=1");
  ms.set_harmless("BranchwiseRMSNorm EngramGate", "epsilon");
  ms.set_harmless("GatedRMSNorm", "activation=silu|swish|sigmoid epsilon");
  ms.set_harmless("HyperConnectionPreMix", "reduction_scale");
  ms.set_harmless("LinearAttentionGate", "#3");
  ms.set_harmless("MoEGroupRouter", "group_topk=1.. router_sentinel");
  ms.set_harmless("NGramHashMapping VarlenNGramHashMapping", "pad_id reset_on_eos");
  ms.set_harmless("MultiHeadAttention", "mask_filter_value scale unidirectional");
  ms.set_harmless("RotaryEmbedding", "interleaved num_heads=0.. rotary_embedding_dim=0.. scale");
  ms.set_harmless("EmbedLayerNormalization", "epsilon=0.. mask_index_type=0|1");
  ms.set_harmless("QEmbedLayerNormalization SkipLayerNormalization SkipSimplifiedLayerNormalization", "epsilon=0..");
  ms.set_harmless("GatherPacked", "output_dtype=1|10|16");
  ms.set_harmless("FusedMatMul QGemm QLinearLeakyRelu QuickGelu ScaledSiLU SparseToDenseMatMul TransposeMatMul",
                  "alpha");
  ms.set_harmless("FusedGemm", "activation_alpha activation_beta activation_gamma alpha beta");
  ms.set_harmless("CDist", "metric=sqeuclidean|euclidean");
  ms.set_harmless("CropAndResize", "extrapolation_value mode=bilinear|nearest");
  ms.set_harmless("DequantizeLinear QuantizeLinear", "axis");
  ms.set_harmless("AttnLSTM DynamicQuantizeLSTM",
                  "activation_alpha activation_beta direction=forward|reverse|bidirectional input_forget");
  ms.set_harmless("GridSample", "align_corners padding_mode=zeros|border|reflection");
  ms.set_harmless("MatMulBnb4", "block_size=16|32|64|128|256 quant_type=0|1 training_mode");
  ms.set_harmless("MatMulNBits", "accuracy_level bits=2|4|8 weight_prepacked=0");
  ms.set_harmless("MoE QMoE",
                  "accuracy_level activation_alpha activation_beta activation_type=relu|gelu|silu|swiglu|identity "
                  "normalize_routing_weights swiglu_limit=0.. swiglu_limit_after_activation=0 use_sparse_mixer=0 "
                  "weights_prepacked=-1..0");
  ms.set_harmless("MurmurHash3", "seed");
  ms.set_harmless("NGramRepeatBlock", "ngram_size=1..");
  ms.set_harmless("QLinearAveragePool", "count_include_pad");
  ms.set_harmless("QLinearSoftmax", "opset");
  ms.set_harmless("Tokenizer", "mark mincharnum=1.. pad_value");
  ms.set_harmless("Trilu", "upper");
}

/// These are always unchecked, so their lists say only that no shape depends on them.
void list_unchecked(OpTable::Domain ms) {
  ms.set_harmless("BeamSearch GreedySearch Sampling WhisperBeamSearch",
                  "#2.. beginning_timestamp_token_id custom decoder decoder_output_cross_qk decoder_start_token_id "
                  "early_stopping eos_token_id filter_value init_decoder min_tokens_to_keep model_type "
                  "no_repeat_ngram_size no_speech_token_id no_timestamps_token_id pad_token_id presence_penalty "
                  "start_of_lm_token_id temperature top_p transcribe_token_id translate_token_id vocab_size");
  ms.set_harmless("BifurcationDetector", "#0.. max_ngram_size min_ngram_size");
  ms.set_harmless("DecoderMaskedMultiHeadAttention DecoderMaskedSelfAttention",
                  "#3.. do_rotary mask_filter_value output_qk scale");
  ms.set_harmless("SparseAttention", "#5.. do_rotary rotary_interleaved scale sparse_block_size");
  ms.set_harmless("MatMulFpQ4", "#1 blk_quant_type");
  ms.set_harmless("MaxpoolWithMask", "#1 storage_order");
  ms.set_harmless("NhwcFusedConv", "#3 activation activation_params");
  ms.set_harmless("FusedMatMulActivation",
                  "activation activation_alpha activation_axis activation_beta activation_gamma alpha");
  ms.set_harmless("GemmFastGelu GemmFloat8", "#2.. activation alpha beta");
  ms.set_harmless("BiasAdd BiasDropout BiasSoftmax BiasSplitGelu", "#1.. axis is_inner_broadcast seed");
  ms.set_harmless("GroupNorm SkipGroupNorm", "#1.. activation channels_last epsilon groups");
  ms.set_harmless(
      "GatedRelativePositionBias GemmaRotaryEmbedding LongformerAttention PackedAttention "
      "PackedMultiHeadAttention RelativePositionBias RemovePadding",
      "#0.. is_bidirectional mask_filter_value max_distance num_heads scale window");
  ms.set_harmless("PagedAttention",
                  "#2 #5.. do_rotary is_causal k_cache_dtype k_quant_type kv_num_heads local_window_size "
                  "qk_norm_epsilon rotary_interleaved rotary_offset scale softcap v_cache_dtype v_quant_type");
}

}  // namespace

void list_harmless(OpTable& table) {
  list_checked(table.domain(kDomain));
  list_unchecked(table.domain(kDomain));

  OpTable::Domain standard = table.domain("");
  standard.set_harmless("Affine", "alpha beta");
  standard.set_harmless("ImageScaler Scale", "scale");
  standard.set_harmless("SimplifiedLayerNormalization", "epsilon stash_type=1..16");

  OpTable::Domain blocked = table.domain("com.microsoft.nchwc");
  blocked.set_harmless("AveragePool MaxPool", "count_include_pad storage_order");
  blocked.set_harmless("Upsample", "coordinate_transformation_mode mode");
}

}  // namespace sw::microsoft
