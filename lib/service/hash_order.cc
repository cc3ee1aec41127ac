// SPDX-License-Identifier: Apache-2.0
#include "service/hash_order.h"

#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "base/strings.h"

namespace keelson::service {
namespace {

using google::protobuf::RepeatedPtrField;

std::string_view OrNil(bool present, std::string_view text) { return present ? text : "<nil>"; }

void Dump(std::string& out, const core::v1::EndpointPort& port) {
  Append(out, "{Name:(string)", port.name(), " Port:(int32)", port.port(),
         " Protocol:(v1.Protocol)", port.protocol(), " AppProtocol:(*string)",
         OrNil(port.has_app_protocol(), port.app_protocol()), "}");
}

void Dump(std::string& out, const core::v1::EndpointAddress& address) {
  Append(out, "{IP:(string)", address.ip(), " Hostname:(string)", address.hostname(),
         " NodeName:(*string)", OrNil(address.has_node_name(), address.node_name()),
         " TargetRef:(*v1.ObjectReference)");
  if (!address.has_target_ref()) return Append(out, "<nil>}");
  const core::v1::ObjectReference& to = address.target_ref();
  Append(out, "{Kind:(string)", to.kind(), " Namespace:(string)", to.namespace_(), " Name:(string)",
         to.name(), " UID:(types.UID)", to.uid(), " APIVersion:(string)", to.api_version(),
         " ResourceVersion:(string)", to.resource_version(), " FieldPath:(string)", to.field_path(),
         "}}");
}

template <typename Item>
void DumpList(std::string& out, std::string_view heading, const RepeatedPtrField<Item>& items) {
  out += heading;
  char separator = '[';
  for (const Item& item : items) {
    out += std::exchange(separator, ' ');
    Dump(out, item);
  }
  out += items.empty() ? "<nil>" : "]";
}

void Dump(std::string& out, const core::v1::EndpointSubset& subset) {
  DumpList(out, "{Addresses:([]v1.EndpointAddress)", subset.addresses());
  DumpList(out, " NotReadyAddresses:([]v1.EndpointAddress)", subset.not_ready_addresses());
  DumpList(out, " Ports:([]v1.EndpointPort)", subset.ports());
  out += '}';
}

class HashSorter {
 public:
  template <typename Item>
  void Sort(std::string_view type, RepeatedPtrField<Item>& items) {
    if (items.size() < 2) return;
    // Fetched once, as that costs more than a short hash. This is no use for security, so a FIPS
    // host may allow it.
    if (!md5_) md5_.reset(EVP_MD_fetch(nullptr, "MD5", "-fips"));
    std::vector<std::pair<std::string, Item*>> keyed;
    keyed.reserve(items.size());
    for (Item& item : items) {
      text_ = type;
      Dump(text_, item);
      keyed.emplace_back(Digest(), &item);
    }
    std::ranges::sort(keyed);
    auto place = items.pointer_begin();
    for (const auto& [digest, item] : keyed) *place++ = item;
  }

 private:
  // Where OpenSSL has no MD5, the text itself still gives one order.
  std::string Digest() const {
    std::array<unsigned char, 16> sum{};
    const bool hashed = md5_ && EVP_Digest(text_.data(), text_.size(), sum.data(), nullptr,
                                           md5_.get(), nullptr) == 1;
    return hashed ? std::string(sum.begin(), sum.end()) : text_;
  }

  std::unique_ptr<EVP_MD, decltype(&EVP_MD_free)> md5_{nullptr, EVP_MD_free};
  std::string text_;
};

}  // namespace

void SortByHash(EndpointSubsets& subsets) {
  HashSorter sorter;
  for (auto& subset : subsets) sorter.Sort("(v1.EndpointPort)", *subset.mutable_ports());
  sorter.Sort("(v1.EndpointSubset)", subsets);
}

}  // namespace keelson::service
