// SPDX-License-Identifier: Apache-2.0
#include "resources/networking/networking.h"

#include "base/strings.h"
#include "keelson/meta/ip.h"
#include "keelson/rules/address.h"

namespace keelson::resources {

void WarnOfOddAddress(const rest::Call& call, const FieldPath& path, std::string_view text) {
  const std::optional<IpAddress> address = IpAddress::Parse(text);
  if (!address) return;
  if (const std::string canonical = address->ToString(); canonical != text) {
    call.Warn(Cat(path.view(), ": ",
                  rules::SpellingWarning("address", text, address->is_v6(), canonical)));
  }
}

void WarnOfOddBlock(const rest::Call& call, const FieldPath& path, std::string_view text) {
  const std::optional<IpNetwork> block = IpNetwork::Parse(text);
  const std::optional<IpAddress> written = IpAddress::Parse(text.substr(0, text.find('/')));
  if (!block || !written || block->ToString() == text) return;
  if (*written == block->first()) {
    return call.Warn(
        Cat(path.view(), ": ",
            rules::SpellingWarning("CIDR value", text, written->is_v6(), block->ToString())));
  }
  call.Warn(Cat(path.view(), ": CIDR value ", Quote(text),
                " is ambiguous in this context (should be ", Quote(block->ToString()), " or ",
                Quote(Cat(written->ToString(), written->is_v6() ? "/128" : "/32")), "?)"));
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
