// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "node/pods/pass.h"

namespace keelson::node {

// Hands the script in one pod's annotations to its SimulatedRuntime. On any other runtime it does
// nothing. While one of them is malformed or unknown, the runtime keeps what it had.
class PodAnnotations {
 public:
  void Apply(const Pass& pass);

  // If not, no container is to be started.
  bool valid() const { return problem_.empty(); }
  // Says so in `view`.
  void Explain(PodView& view) const;

 private:
  std::string problem_;
};

}  // namespace keelson::node
