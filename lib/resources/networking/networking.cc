// SPDX-License-Identifier: Apache-2.0
#include "resources/networking/networking.h"

#include "base/strings.h"
#include "keelson/meta/ip.h"

namespace keelson::resources {
namespace {

template <typename Parsed>
void WarnUnlessCanonical(const rest::Call& call, const FieldPath& path, std::string_view text) {
  const std::optional<Parsed> parsed = Parsed::Parse(text);
  if (!parsed) return;
  if (const std::string canonical = parsed->ToString(); canonical != text) {
    call.Warn(Cat(path.view(), ": write ", Quote(text), " as ", Quote(canonical)));
  }
}

}  // namespace

void WarnOfOddAddress(const rest::Call& call, const FieldPath& path, std::string_view text) {
  WarnUnlessCanonical<IpAddress>(call, path, text);
}

void WarnOfOddBlock(const rest::Call& call, const FieldPath& path, std::string_view text) {
  WarnUnlessCanonical<IpNetwork>(call, path, text);
}

void ShortList::Add(std::string_view item) {
  if (count_ < shown_) Append(text_, count_ == 0 ? "" : ",", item);
  ++count_;
}

std::string ShortList::Or(std::string_view nothing) const {
  if (count_ == 0) return std::string(nothing);
  return count_ <= shown_ ? text_ : Cat(text_, " + ", count_ - shown_, " more...");
}

}  // namespace keelson::resources
