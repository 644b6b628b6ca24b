#include "formats/tensorflow/text_schema.h"

#include <algorithm>
#include <array>
#include <string>

#include "support/words.h"

namespace sw::tensorflow {
namespace {

enum class Kind : uint8_t { Message, Partial, Enum };

struct SchemaRow {
  std::string_view name;
  std::string_view fields;  ///< Each `name=number:type`.
  Kind kind = Kind::Message;
};

constexpr auto kRows = std::to_array<SchemaRow>({
    {"GraphDef", "node=1:NodeDef library=2:Library version=3:int versions=4:VersionDef debug_info=5:GraphDebugInfo"},
    {"NodeDef",
     "name=1:bytes op=2:bytes input=3:bytes device=4:bytes attr=5:AttrEntry experimental_debug_info=6:NodeDebugInfo "
     "experimental_type=7:FullTypeDef"},
    {"NodeDebugInfo", "original_node_names=1:bytes original_func_names=2:bytes"},
    {"VersionDef", "producer=1:int min_consumer=2:int bad_consumers=3:int"},
    {"AttrEntry", "key=1:bytes value=2:AttrValue"},
    {"AttrValue",
     "list=1:ListValue s=2:bytes i=3:int f=4:float b=5:bool type=6:DataType shape=7:TensorShapeProto "
     "tensor=8:TensorProto placeholder=9:bytes func=10:NameAttrList"},
    {"ListValue",
     "s=2:bytes i=3:int f=4:float b=5:bool type=6:DataType shape=7:TensorShapeProto tensor=8:TensorProto "
     "func=9:NameAttrList"},
    {"NameAttrList", "name=1:bytes attr=2:AttrEntry"},
    {"TensorShapeProto", "dim=2:Dim unknown_rank=3:bool"},
    {"Dim", "size=1:int name=2:bytes"},
    {"TensorProto",
     "dtype=1:DataType tensor_shape=2:TensorShapeProto version_number=3:int tensor_content=4:bytes float_val=5:float "
     "double_val=6:double int_val=7:int string_val=8:bytes scomplex_val=9:float int64_val=10:int bool_val=11:bool "
     "dcomplex_val=12:double half_val=13:int resource_handle_val=14:ResourceHandleProto "
     "variant_val=15:VariantTensorDataProto uint32_val=16:uint uint64_val=17:uint float8_val=18:bytes"},
    {"ResourceHandleProto",
     "device=1:bytes container=2:bytes name=3:bytes hash_code=4:uint maybe_type_name=5:bytes "
     "dtypes_and_shapes=6:DtypeAndShape"},
    {"DtypeAndShape", "dtype=1:DataType shape=2:TensorShapeProto"},
    {"VariantTensorDataProto", "type_name=1:bytes metadata=2:bytes tensors=3:TensorProto"},
    {"FullTypeDef", "type_id=1:FullTypeId args=2:FullTypeDef s=3:bytes i=4:int"},

    {"Library", "function=1:FunctionDef gradient=2:GradientDef registered_gradients=3:RegisteredGradient"},
    {"FunctionDef",
     "signature=1:OpDef node_def=3:NodeDef ret=4:TextEntry attr=5:AttrEntry control_ret=6:TextEntry "
     "arg_attr=7:ArgAttrEntry resource_arg_unique_id=8:NumberEntry"},
    {"TextEntry", "key=1:bytes value=2:bytes"},
    {"NumberEntry", "key=1:uint value=2:uint"},
    {"ArgAttrEntry", "key=1:uint value=2:ArgAttrs"},
    {"ArgAttrs", "attr=1:AttrEntry"},
    {"GradientDef", "function_name=1:bytes gradient_func=2:bytes"},
    {"RegisteredGradient", "gradient_func=1:bytes registered_op_type=2:bytes"},
    {"OpDef",
     "name=1:bytes input_arg=2:ArgDef output_arg=3:ArgDef attr=4:AttrDef summary=5:bytes description=6:bytes "
     "deprecation=8:OpDeprecation is_aggregate=16:bool is_stateful=17:bool is_commutative=18:bool "
     "allows_uninitialized_input=19:bool control_output=20:bytes is_distributed_communication=21:bool"},
    {"ArgDef",
     "name=1:bytes description=2:bytes type=3:DataType type_attr=4:bytes number_attr=5:bytes type_list_attr=6:bytes "
     "handle_data=7:DtypeAndShape is_ref=16:bool experimental_full_type=17:FullTypeDef"},
    {"AttrDef",
     "name=1:bytes type=2:bytes default_value=3:AttrValue description=4:bytes has_minimum=5:bool minimum=6:int "
     "allowed_values=7:AttrValue"},
    {"OpDeprecation", "version=1:int explanation=2:bytes"},

    {"GraphDebugInfo",
     "files=1:bytes traces=2:TraceEntry frames_by_id=4:FrameIdEntry name_to_trace_id=5:NameIdEntry "
     "traces_by_id=6:TraceIdEntry"},
    {"TraceEntry", "key=1:bytes value=2:StackTrace"},
    {"FrameIdEntry", "key=1:fixed64 value=2:FileLineCol"},
    {"NameIdEntry", "key=1:bytes value=2:fixed64"},
    {"TraceIdEntry", "key=1:fixed64 value=2:StackTrace"},
    {"StackTrace", "file_line_cols=1:FileLineCol frame_id=2:fixed64"},
    {"FileLineCol", "file_index=1:int line=2:int col=3:int func=4:bytes code=5:bytes"},

    {"SavedModel", "meta_graphs=2:MetaGraphDef", Kind::Partial},
    {"MetaGraphDef", "meta_info_def=1:MetaInfoDef graph_def=2:GraphDef signature_def=5:SignatureEntry", Kind::Partial},
    {"MetaInfoDef", "tags=4:bytes", Kind::Partial},
    {"SignatureEntry", "key=1:bytes value=2:SignatureDef"},
    {"SignatureDef", "inputs=1:TensorEntry outputs=2:TensorEntry", Kind::Partial},
    {"TensorEntry", "key=1:bytes value=2:TensorInfo"},
    {"TensorInfo", "name=1:bytes dtype=2:DataType tensor_shape=3:TensorShapeProto", Kind::Partial},
    {"Skipped", "", Kind::Partial},

    {"DataType",
     "DT_INVALID=0 DT_FLOAT=1 DT_DOUBLE=2 DT_INT32=3 DT_UINT8=4 DT_INT16=5 DT_INT8=6 DT_STRING=7 DT_COMPLEX64=8 "
     "DT_INT64=9 DT_BOOL=10 DT_QINT8=11 DT_QUINT8=12 DT_QINT32=13 DT_BFLOAT16=14 DT_QINT16=15 DT_QUINT16=16 "
     "DT_UINT16=17 DT_COMPLEX128=18 DT_HALF=19 DT_RESOURCE=20 DT_VARIANT=21 DT_UINT32=22 DT_UINT64=23 "
     "DT_FLOAT8_E5M2=24 DT_FLOAT8_E4M3FN=25 DT_FLOAT8_E4M3FNUZ=26 DT_FLOAT8_E4M3B11FNUZ=27 DT_FLOAT8_E5M2FNUZ=28 "
     "DT_INT4=29 DT_UINT4=30",
     Kind::Enum},
    {"FullTypeId",
     "TFT_UNSET=0 TFT_VAR=1 TFT_ANY=2 TFT_PRODUCT=3 TFT_NAMED=4 TFT_FOR_EACH=20 TFT_CALLABLE=100 TFT_BOOL=200 "
     "TFT_UINT8=201 TFT_UINT16=202 TFT_UINT32=203 TFT_UINT64=204 TFT_INT8=205 TFT_INT16=206 TFT_INT32=207 "
     "TFT_INT64=208 TFT_HALF=209 TFT_FLOAT=210 TFT_DOUBLE=211 TFT_COMPLEX64=212 TFT_COMPLEX128=213 TFT_STRING=214 "
     "TFT_BFLOAT16=215 TFT_TENSOR=1000 TFT_ARRAY=1001 TFT_OPTIONAL=1002 TFT_LITERAL=1003 TFT_ENCODED=1004 "
     "TFT_SHAPE_TENSOR=1005 TFT_DATASET=10102 TFT_RAGGED=10103 TFT_ITERATOR=10104 TFT_MUTEX_LOCK=10202 "
     "TFT_LEGACY_VARIANT=10203",
     Kind::Enum},
});

/// In the order of Scalar.
constexpr std::array<std::string_view, 8> kScalars = {"", "int", "uint", "bool", "float", "double", "fixed64", "bytes"};

size_t row_of(std::string_view name) {
  return static_cast<size_t>(std::ranges::find(kRows, name, &SchemaRow::name) - kRows.begin());
}

FieldSchema parse_field(std::string_view word, const std::vector<TypeSchema>& types) {
  const size_t equals = word.find('=');
  FieldSchema field{word.substr(0, equals), static_cast<uint32_t>(std::stoul(std::string(word.substr(equals + 1))))};
  const size_t colon = word.find(':');
  if (colon == std::string_view::npos) return field;
  const std::string_view type = word.substr(colon + 1);
  if (const auto* scalar = std::ranges::find(kScalars, type); scalar != kScalars.end()) {
    field.scalar = static_cast<Scalar>(scalar - kScalars.begin());
  } else {
    field.type = &types.at(row_of(type));
    if (field.type->is_enum) field.scalar = Scalar::Int;
  }
  return field;
}

std::vector<TypeSchema> parse_rows() {
  std::vector<TypeSchema> types;
  types.reserve(kRows.size());
  for (const SchemaRow& row : kRows) types.push_back({row.name, {}, row.kind == Kind::Enum, row.kind == Kind::Partial});
  for (size_t i = 0; i < kRows.size(); ++i)
    for (const std::string_view word : words(kRows[i].fields)) types[i].fields.push_back(parse_field(word, types));
  return types;
}

}  // namespace

wire::Key FieldSchema::key() const {
  switch (scalar) {
    case Scalar::None:
    case Scalar::Bytes: return wire::bytes(number);
    case Scalar::Float: return wire::fixed32(number);
    case Scalar::Double:
    case Scalar::Fixed64: return wire::fixed64(number);
    default: return wire::varint(number);
  }
}

const FieldSchema* TypeSchema::find(std::string_view field) const {
  const auto found = std::ranges::find(fields, field, &FieldSchema::name);
  return found == fields.end() ? nullptr : &*found;
}

const FieldSchema* TypeSchema::find(uint32_t number) const {
  const auto found = std::ranges::find(fields, number, &FieldSchema::number);
  return found == fields.end() ? nullptr : &*found;
}

const TypeSchema& type_schema(std::string_view name) {
  static const std::vector<TypeSchema> types = parse_rows();
  return types.at(row_of(name));
}

}  // namespace sw::tensorflow
