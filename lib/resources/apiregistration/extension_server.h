// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>

#include "keelson/apiserver/aggregation.h"
#include "keelson/http/transport.h"
#include "resources/apiregistration/backing_services.h"

namespace keelson::resources {

// What all of a server's APIServices have in common.
struct AggregationSurroundings {
  std::shared_ptr<Store> store;
  BackingServices services;
  std::shared_ptr<webhook::ServiceResolver> resolver;
  AggregationOptions options;
  std::shared_ptr<Clock> clock;
  Logger logger;
};

// The server that one spec of an APIService leads to, and what was last learnt of it. For one
// thread at a time.
class ExtensionServer {
 public:
  // Does no I/O. Until the first Check, it goes by the stored condition.
  ExtensionServer(std::shared_ptr<const AggregationSurroundings> surroundings, APIService service);

  const APIService& service() const { return service_; }
  const Registration& registration() const { return registration_; }

  // Asks it for its resources. Errors are the storage's.
  absl::StatusOr<Availability> Check(const Context& ctx);
  // What it fails to give stays as it was.
  void ReadOpenApi(const Context& ctx);

 private:
  // Its tag spares sending it again.
  struct KeptDocument {
    std::string path;
    std::string tag;
  };

  std::shared_ptr<http::Handler> MakeProxy(bool verify) const;
  absl::Status Probe(const Context& ctx);
  // Leaves `value` the same pointer if the document is the same, and null if there is none.
  absl::Status Read(const Context& ctx, KeptDocument& document,
                    std::shared_ptr<const Value>& value);
  void Complain(const absl::Status& trouble, absl::Status& last) const;

  std::shared_ptr<const AggregationSurroundings> surroundings_;
  APIService service_;
  webhook::ServiceReference reference_;
  Registration registration_;
  // Not the registration's handler, whose room for waiting requests may be taken.
  std::shared_ptr<http::Transport> own_;
  KeptDocument resources_;
  KeptDocument openapi_v3_;
  KeptDocument openapi_v2_;
  absl::Status discovery_trouble_;
  absl::Status openapi_trouble_;
};

}  // namespace keelson::resources
