// SPDX-License-Identifier: Apache-2.0
#include "tokens/format/jwt.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/escaping.h"
#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/tokens/tokens.h"
#include "tokens/format/signature.h"

namespace keelson::tokens {
namespace {

std::string EncodePart(std::string_view bytes) { return absl::WebSafeBase64Escape(ToAbsl(bytes)); }

// Any bytes have just one spelling: no padding, no spaces and no stray bits.
std::optional<std::string> DecodePart(std::string_view part) {
  std::string bytes;
  if (!absl::WebSafeBase64Unescape(ToAbsl(part), &bytes) || EncodePart(bytes) != part) {
    return std::nullopt;
  }
  return bytes;
}

// Null unless it is a JSON object, with no key twice.
Value DecodeObject(std::string_view part) {
  std::vector<std::string> duplicates;
  absl::StatusOr<Value> json =
      ParseJson(DecodePart(part).value_or(""), {.duplicates = &duplicates});
  return json.ok() && json->is_map() && duplicates.empty() ? *std::move(json) : Value();
}

}  // namespace

bool LooksLikeJwt(std::string_view text) { return std::ranges::count(text, '.') == 2; }

absl::StatusOr<Jwt> Jwt::Parse(std::string_view text) {
  if (text.size() > kMaxTokenBytes) {
    return absl::UnauthenticatedError(Cat("the token is longer than ", kMaxTokenBytes, " bytes"));
  }
  if (!LooksLikeJwt(text)) return absl::UnauthenticatedError("the token is not a JWT");
  const std::size_t first = text.find('.');
  const std::size_t last = text.rfind('.');
  const Value header = DecodeObject(text.substr(0, first));
  Jwt parts{.algorithm = header["alg"].as_string(),
            .key_id = header["kid"].as_string(),
            .payload = DecodeObject(text.substr(first + 1, last - first - 1)),
            .signed_text = text.substr(0, last),
            .signature = text.substr(last + 1)};
  // `crit` lists extensions that a reader must understand, and this one understands none.
  if (parts.algorithm.empty() || header.Find("crit") != nullptr) {
    return absl::UnauthenticatedError("the token's header is malformed");
  }
  if (parts.payload.is_null())
    return absl::UnauthenticatedError("the token's claims are malformed");
  if (DecodePart(parts.signature).value_or("").empty()) {
    return absl::UnauthenticatedError("the token's signature is missing or malformed");
  }
  return parts;
}

bool Jwt::IsSignedBy(const Key& key) const {
  return algorithm == key.algorithm && Verify(key, signed_text, DecodePart(signature).value_or(""));
}

absl::StatusOr<std::string> SignJwt(const Key& key, std::string_view payload) {
  const Value header = Value::Map{{"alg", key.algorithm}, {"kid", key.id}};
  const std::string text = Cat(EncodePart(ToJson(header)), ".", EncodePart(payload));
  const std::optional<std::string> signature = Sign(key, text);
  if (!signature) return absl::InternalError("OpenSSL cannot sign the token");
  return Cat(text, ".", EncodePart(*signature));
}

}  // namespace keelson::tokens
