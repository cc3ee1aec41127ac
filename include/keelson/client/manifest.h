// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/client/client.h"
#include "keelson/client/options.h"
#include "keelson/runtime/object.h"

namespace keelson {

// Applies YAML documents or JSON values on the server side, and returns the objects as stored, in
// the order of applying. A list stands for its items, and an object that names no namespace goes
// to the client's default one.
//
// Namespaces and CRDs go first, and the rest follow in their own order once those CRDs are served.
// Nothing is sent unless all of the text can be read. After that the first failure ends the call,
// and what was applied stays; the error names the object and keeps its reason.
absl::StatusOr<std::vector<Unstructured>> ApplyManifest(const Context& ctx, const Client& client,
                                                        std::string_view text,
                                                        const ApplyOptions& options = {});

// Likewise for a file, or for a folder's own .yaml, .yml and .json files in the order of their
// names, as one manifest. Errors name the file too. NotFound: there is no such file.
absl::StatusOr<std::vector<Unstructured>> ApplyManifestPath(const Context& ctx,
                                                            const Client& client,
                                                            const std::string& path,
                                                            const ApplyOptions& options = {});

}  // namespace keelson
