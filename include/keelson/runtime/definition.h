// SPDX-License-Identifier: Apache-2.0
//
// The CustomResourceDefinition that a kind's .proto file declares. keelson/controller/crd.h is the
// short way to it. Every function is thread-safe.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/base/value.h"
#include "keelson/meta/field_error.h"
#include "keelson/runtime/kind.h"

namespace keelson {

struct PrinterColumn {
  std::string name;  // "Size".
  std::string path;  // JSONPath: ".spec.size".
  // "integer", "number", "string", "boolean" or "date". If empty, that of the field at `path`, or
  // "string" when `path` is more than field names.
  std::string type;
  std::string description;
  int priority = 0;  // Above 0, only `kubectl get -o wide` shows it.
};

// Where a cluster finds the webhook that converts between a kind's versions: a Service, or a URL.
struct CrdConversion {
  std::string service_namespace;
  std::string service_name;
  int port = 443;
  std::string url;  // "https://HOST:PORT". If it has a path, that replaces `path`.
  std::string path = "/convert";
  std::string ca_bundle;  // PEM. Leave it empty if something injects it.
};

// What a definition has beside all that the .proto file declares.
struct CrdOptions {
  bool status_subresource = false;
  // After the stored version's own columns, and in place of any with the same name.
  std::vector<PrinterColumn> columns;
  // Needed unless all versions have the same fields. Not used for a single version.
  CrdConversion conversion;
  // Such as "cert-manager.io/inject-ca-from".
  std::map<std::string, std::string> annotations;
};

struct DeclaredDefinition {
  // As a CRD's `spec.versions`, less the column of the age. The stored one is first. Empty if there
  // are faults, and for a message that has no metadata, is built in, or is made from a CRD.
  Value::Array versions;
  // The message of each.
  std::vector<const google::protobuf::Descriptor*> messages;
  // Why a cluster would refuse it, as FaultsOf words that. For its CEL rules, see
  // cel::RuleFaultsOf.
  std::vector<std::string> faults;
};

// Worked out once for each message, and kept for the life of the process.
const DeclaredDefinition& DefinitionOf(const google::protobuf::Descriptor& kind);

// The manifest, with the names of `kind` and what `message` declares.
//
// InvalidArgument: there is a fault, the kind lacks a name or metadata, or the options do not suit
// it.
absl::StatusOr<Unstructured> DefinitionManifest(const Kind& kind,
                                                const google::protobuf::Descriptor& message,
                                                const CrdOptions& options);

// Words as a fault of a field what is wrong at a place in the kind's StructuralSchemaOf.
std::string FaultInSchema(const google::protobuf::Descriptor& kind, const FieldError& error);

}  // namespace keelson
