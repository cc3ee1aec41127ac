// SPDX-License-Identifier: Apache-2.0
#include "registry/continue_token.h"

#include "absl/strings/escaping.h"
#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/meta/errors.h"

namespace keelson::registry {
namespace {

constexpr std::string_view kTokenVersion = "meta.k8s.io/v1";
constexpr std::size_t kMaxTokenSize = 16 << 10;

absl::Status BadTokenError(std::string_view why) {
  return BadRequestError(Cat("invalid continue token: ", why));
}

}  // namespace

absl::StatusOr<ContinueToken> ContinueToken::Parse(std::string_view text) {
  if (text.size() > kMaxTokenSize) return BadTokenError(Cat("over ", kMaxTokenSize, " bytes"));
  std::string json;
  if (!absl::WebSafeBase64Unescape(ToAbsl(text), &json)) return BadTokenError("not base64");
  const absl::StatusOr<Value> token = ParseJson(json);
  if (!token.ok() || (*token)["v"].as_string() != kTokenVersion) {
    return BadTokenError("it does not come from a list");
  }
  const Revision snapshot = (*token)["rv"].as_int();
  std::string_view key = (*token)["start"].as_string();
  if (key.starts_with('/')) key.remove_prefix(1);
  if (snapshot == 0 || key.empty()) return BadTokenError("it lacks a version or a start");
  if (Cat("/", key, "/").find("/../") != std::string::npos) {
    return BadTokenError("its start is no key");
  }
  return ContinueToken{snapshot < 0 ? 0 : snapshot, std::string(key)};
}

std::string ContinueToken::ToString() const {
  const Value token = Value::Map{
      {"v", kTokenVersion}, {"rv", revision == 0 ? -1 : revision}, {"start", Cat("/", start)}};
  return absl::WebSafeBase64Escape(ToJson(token));
}

}  // namespace keelson::registry
