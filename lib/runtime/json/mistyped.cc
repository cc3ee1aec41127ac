// SPDX-License-Identifier: Apache-2.0
#include "runtime/json/mistyped.h"

#include "absl/strings/cord.h"
#include "base/strings.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/wire_wording.h"

namespace keelson {
namespace {

constexpr char kWireWordingPayload[] = "type.googleapis.com/keelson.runtime.WireWording";

// `wanted` is as MistypedError has it.
std::string GoTypeName(const runtime::FieldPlan& field, std::string_view wanted) {
  const google::protobuf::FieldDescriptor& element = *field.element().descriptor;
  const google::protobuf::Descriptor* message = element.message_type();
  std::string name(element.type_name());
  if (message != nullptr) {
    const std::string_view package = message->file()->package();
    name = Cat(package.substr(package.rfind('.') + 1), ".", message->name());
  }
  if (wanted == "a list") return Cat("[]", name);
  if (wanted == "a map") return Cat("map[string]", name);
  return message != nullptr && wanted == message->name() ? name : std::string(wanted);
}

}  // namespace

absl::Status runtime::DecodingError(const FailedField& at, std::string_view fault) {
  absl::Status error = BadRequestError(Cat(at.path, at.path.empty() ? "" : ": ", fault));
  constexpr std::string_view kInto = " into ";
  const std::size_t into = fault.find(kInto);
  if (at.field == nullptr || !fault.starts_with("cannot unmarshal ") || into == fault.npos)
    return error;
  const std::string wording =
      Cat("json: ", fault.substr(0, into), " into Go struct field ", at.owner->descriptor->name(),
          ".", at.names, " of type ", GoTypeName(*at.field, fault.substr(into + kInto.size())),
          at.path == at.names ? "" : Cat(", at ", at.path));
  error.SetPayload(kWireWordingPayload, absl::Cord(ToAbsl(wording)));
  return error;
}

std::string WireWording(const absl::Status& decoding_error) {
  const auto wording = decoding_error.GetPayload(kWireWordingPayload);
  return wording ? std::string(*wording) : std::string(decoding_error.message());
}

}  // namespace keelson
