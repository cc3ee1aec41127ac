// SPDX-License-Identifier: Apache-2.0
//
// What a client hands back to go on from where it was: continue tokens and resource versions.
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "fuzz/target.h"
#include "keelson/runtime/versioner.h"
#include "registry/continue_token.h"

namespace keelson::fuzz {
namespace {

using registry::ContinueToken;

void CheckToken(std::string_view text) {
  const absl::StatusOr<ContinueToken> token = ContinueToken::Parse(text);
  if (Refused(token.status())) return;
  Require(token->revision >= 0 && !token->start.empty(), "a token names a place");
  for (const absl::string_view segment : absl::StrSplit(token->start, '/')) {
    Require(segment != "..", "a token stays within its list", token->start);
  }
  // Escapes can make the text six times as long, and so take it past the limit.
  if (text.size() > 2048) return;
  const ContinueToken again = Must(ContinueToken::Parse(token->ToString()), "a token reads back");
  Require(again.revision == token->revision && again.start == token->start,
          "a token reads back the same");
}

// The input is tried as a token, and as what a token holds.
void CheckTokens(std::string_view input) {
  CheckToken(input);
  CheckToken(absl::WebSafeBase64Escape(ToAbsl(input)));
  const absl::StatusOr<std::int64_t> index = Versioner::Parse(input);
  if (Refused(index.status())) return;
  const std::size_t first = input.find_first_not_of('0');
  RequireSame(Cat(*index), first == std::string_view::npos ? "0" : input.substr(first),
              "a resource version is its digits");
}

}  // namespace

Target TokensTarget() {
  return {"tokens", CheckTokens,
          [] {
            return Texts{R"({"v":"meta.k8s.io/v1","rv":12,"start":"/shop/a\u0000"})",
                         ContinueToken{.start = "a"}.ToString(), "9223372036854775807"};
          },
          [] { return Texts{"v", "rv", "start", "meta.k8s.io/v1", "/../", "..", "\\u002e", "="}; },
          true};
}

}  // namespace keelson::fuzz
