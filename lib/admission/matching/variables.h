// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "admission/matching/subject.h"
#include "keelson/cel/program.h"

namespace keelson::admission {

// The values of what cel::DeclareAdmissionVariables names, for one request in one version. They
// point into the subject, and are valid until its object changes. For one thread.
class Variables {
 public:
  // `namespaceObject` is null in match conditions, and outside a namespace.
  enum NamespaceObject { kWithoutNamespace, kWithNamespace };

  // Errors are those of Subject::In and Subject::Namespace.
  static absl::StatusOr<Variables> Create(Subject& subject, const ServedVersion& version,
                                          NamespaceObject wanted);

  // Adds or replaces one, such as `params`. Keeps only the view of `name`.
  void Set(std::string_view name, cel::Datum value);

  std::span<const cel::Binding> bindings() const { return bindings_; }

 private:
  struct Owned {
    Value request;
    Value namespace_object;
  };

  std::shared_ptr<const Owned> owned_;
  std::vector<cel::Binding> bindings_;
};

}  // namespace keelson::admission
