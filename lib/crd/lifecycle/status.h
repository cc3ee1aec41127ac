// SPDX-License-Identifier: Apache-2.0
//
// The status of a definition: its accepted names and its conditions.
#pragma once

#include <set>
#include <string>

#include "absl/time/time.h"
#include "crd/definition/definition.h"

namespace keelson::crd {

inline constexpr const char* kCleanupFinalizer = "customresourcecleanup.apiextensions.k8s.io";

// The names that the definitions of one group hold.
class GroupNames {
 public:
  void Hold(const CrdNames& names);
  void Release(const CrdNames& names);
  // Holds a plural for good, as a resource that has no definition does.
  void Reserve(const std::string& plural) { resources_.insert(plural); }

  // Gives `crd`, whose own names are not held here, those that it asks for and that are free. Sets
  // the conditions that follow from that.
  void Accept(Crd& crd, absl::Time now) const;

 private:
  std::multiset<std::string> resources_;
  std::multiset<std::string> kinds_;
};

struct CrdVerdict {
  std::string type;
  bool holds;
  std::string reason;
  std::string message;
};

// Keeps the time of the last transition unless this is one.
void SetCrdCondition(Crd& crd, const CrdVerdict& verdict, absl::Time now);

}  // namespace keelson::crd
