// SPDX-License-Identifier: Apache-2.0
//
// The rules that hold for every kind: names, labels, selectors, conditions and metadata. The
// Validate functions add to `errors`, with the field paths and reasons that Kubernetes gives.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "keelson/meta/field_error.h"
#include "keelson/meta/selector.h"
#include "keelson/meta/v1/types.pb.h"

namespace keelson {

// What is wrong with a name; empty when nothing is. Never allocates.
class NameProblems {
 public:
  // Keeps only the view, so pass a literal. Problems after the fourth are dropped.
  void Add(std::string_view problem) {
    if (size_ < problems_.size()) problems_[size_++] = problem;
  }

  bool empty() const { return size_ == 0; }
  const std::string_view* begin() const { return problems_.data(); }
  const std::string_view* end() const { return problems_.data() + size_; }

 private:
  std::array<std::string_view, 4> problems_;
  std::size_t size_ = 0;
};

// One of the Check functions, or a function of your own.
using NameRule = NameProblems (*)(std::string_view name);

NameProblems CheckDnsLabel(std::string_view name);       // "web-1", up to 63 bytes.
NameProblems CheckDns1035Label(std::string_view name);   // Likewise, starting with a letter.
NameProblems CheckDnsSubdomain(std::string_view name);   // "web-1.example", up to 253 bytes.
NameProblems CheckQualifiedName(std::string_view name);  // "Tier" or "example.com/Tier".
NameProblems CheckLabelValue(std::string_view value);    // "v1.2_b" or nothing, up to 63 bytes.
// Anything that can stand in a URL's path: not "." or "..", and without "/" or "%".
NameProblems CheckPathSegmentName(std::string_view name);

// One Invalid error for each problem that `rule` finds.
void ValidateName(std::string_view name, NameRule rule, const FieldPath& path, FieldErrors& errors);

void ValidateLabels(const StringMap& labels, const FieldPath& path, FieldErrors& errors);
// The keys, and a total size of at most 256 KiB.
void ValidateAnnotations(const StringMap& annotations, const FieldPath& path, FieldErrors& errors);
void ValidateLabelSelector(const meta::v1::LabelSelector& selector, const FieldPath& path,
                           FieldErrors& errors);
void ValidateConditions(const google::protobuf::RepeatedPtrField<meta::v1::Condition>& conditions,
                        const FieldPath& path, FieldErrors& errors);

struct ObjectMetaRules {
  bool namespaced = true;
  NameRule name = CheckDnsSubdomain;
  // Refuses a finalizer with no domain, other than Kubernetes' own. Most built-in kinds do; custom
  // resources do not.
  bool qualified_finalizers = false;
};

// For a create, once the name has been generated, and for an update.
void ValidateObjectMeta(const meta::v1::ObjectMeta& metadata, const ObjectMetaRules& rules,
                        const FieldPath& path, FieldErrors& errors);

// Only what an update adds to ValidateObjectMeta: fields that cannot change, a generation that
// cannot fall, and no new finalizer on an object that is being deleted.
void ValidateObjectMetaUpdate(const meta::v1::ObjectMeta& metadata, const meta::v1::ObjectMeta& old,
                              const FieldPath& path, FieldErrors& errors);

}  // namespace keelson
