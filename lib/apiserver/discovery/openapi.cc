// SPDX-License-Identifier: Apache-2.0
#include "apiserver/discovery/openapi.h"

#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "apiserver/discovery/discovery.h"
#include "apiserver/discovery/foreign_documents.h"
#include "apiserver/discovery/openapi_schemas.h"
#include "apiserver/discovery/openapi_v2.h"
#include "apiserver/proxying/proxy.h"
#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/base/version.h"
#include "keelson/runtime/encoding.h"

namespace keelson::apiserver {
namespace {

struct QueryParameter {
  std::string_view name;
  std::string_view type = "string";
};

constexpr QueryParameter kSelectParameters[] = {{"continue"},
                                                {"fieldSelector"},
                                                {"labelSelector"},
                                                {"limit", "integer"},
                                                {"resourceVersion"},
                                                {"resourceVersionMatch"},
                                                {"timeoutSeconds", "integer"}};
constexpr QueryParameter kWatchParameters[] = {
    {"allowWatchBookmarks", "boolean"}, {"sendInitialEvents", "boolean"}, {"watch", "boolean"}};
constexpr QueryParameter kWriteParameters[] = {{"dryRun"}, {"fieldManager"}, {"fieldValidation"}};
constexpr QueryParameter kPatchParameters[] = {{"force", "boolean"}};
constexpr QueryParameter kDeleteParameters[] = {{"dryRun"},
                                                {"gracePeriodSeconds", "integer"},
                                                {"orphanDependents", "boolean"},
                                                {"propagationPolicy"}};

Value& AddParameter(const QueryParameter& parameter, std::string_view place, Value& owner) {
  return owner.Ensure("parameters")
      .mutable_array()
      .emplace_back(Value::Map{{"name", parameter.name},
                               {"in", place},
                               {"schema", Value::Map{{"type", parameter.type}}}});
}

void AddQuery(std::span<const QueryParameter> parameters, Value& operation) {
  for (const QueryParameter& parameter : parameters) AddParameter(parameter, "query", operation);
}

// "rbac.example.com/v1" gives "RbacExampleComV1".
std::string CamelCase(std::string_view text) {
  std::string camel;
  bool starts_word = true;
  for (const char c : text) {
    if (absl::ascii_isalnum(c)) camel += starts_word ? absl::ascii_toupper(c) : c;
    starts_word = !absl::ascii_isalnum(c);
  }
  return camel;
}

using PathItems = std::map<std::string, Value>;

// Describes the URLs of one endpoint.
class EndpointPaths {
 public:
  EndpointPaths(const Endpoint& endpoint, OpenApiSchemas& schemas, PathItems& paths)
      : endpoint_(endpoint),
        route_(endpoint.route),
        schemas_(schemas),
        paths_(paths),
        object_(endpoint.forwarder != nullptr
                    ? Value()
                    : schemas.AddKind(route_.wire_kind(), route_.openapi_schema)) {}

  void AddAll(const std::string& prefix) {
    const bool namespaced = route_.resource.namespaced;
    const std::string collection =
        Cat(prefix, namespaced ? "/namespaces/{namespace}/" : "/", route_.resource.plural);
    const std::string item =
        Cat(collection, "/{name}", route_.subresource.empty() ? "" : "/", route_.subresource);

    if (endpoint_.locator != nullptr) {
      AddProxy(item, /*with_path=*/false);
      AddProxy(item + "/{path}", /*with_path=*/true);
    }
    if (endpoint_.connector != nullptr) AddConnector(item);
    if (endpoint_.lister != nullptr) {
      AddList(collection);
      if (namespaced) AddList(Cat(prefix, "/", route_.resource.plural));
    }
    if (endpoint_.getter != nullptr) Respond("200", object_, Add(item, "get", "get", "read"));
    if (endpoint_.creator != nullptr) {
      AddWrite(Add(route_.subresource.empty() ? collection : item, "post", "post", "create"));
    }
    if (endpoint_.updater != nullptr) {
      AddWrite(Add(item, "put", "put", "replace"));
      AddPatch(Add(item, "patch", "patch", "patch"));
    }
    if (endpoint_.deleter != nullptr) {
      AddDelete(schemas_.AddKind(KindOf<meta::v1::Status>()),
                Add(item, "delete", "delete", "delete"));
    }
    if (endpoint_.collection_deleter != nullptr) {
      Value& operation = Add(collection, "delete", "deletecollection", "deleteCollection");
      AddQuery(kSelectParameters, operation);
      AddDelete(schemas_.AddList(route_.wire_kind()), operation);
    }
  }

 private:
  // The result is valid until the next operation is added.
  Value& Add(const std::string& path, std::string_view method, std::string_view action,
             std::string_view id_verb) {
    const bool in_namespace = path.find("{namespace}") != std::string::npos;
    Value& item = paths_[path];
    if (item.is_null()) {
      if (path.find("{name}") != std::string::npos) {
        AddParameter({"name"}, "path", item).Ensure("required") = true;
      }
      if (in_namespace) AddParameter({"namespace"}, "path", item).Ensure("required") = true;
      if (path.ends_with("{path}")) AddParameter({"path"}, "path", item).Ensure("required") = true;
      if (!endpoint_.upgrades()) {
        AddParameter({endpoint_.locator != nullptr ? "path" : "pretty"}, "query", item);
      }
    }
    Value& operation = item.Ensure(method);
    operation.Ensure("operationId") =
        Cat(id_verb, OperationGroup(), OperationSubject(in_namespace));
    operation.Ensure("x-kubernetes-action") = action;
    operation.Ensure("x-kubernetes-group-version-kind") = KindValue(route_.wire_kind().gvk);
    return operation;
  }

  std::string OperationGroup() const {
    const GroupVersionKind& gvk = route_.resource.gvk;
    std::string_view group = gvk.group;
    if (group.ends_with(".k8s.io")) group = group.substr(0, group.rfind(".k8s.io"));
    return Cat(group.empty() ? "Core" : CamelCase(group), CamelCase(gvk.version));
  }

  std::string OperationSubject(bool in_namespace) const {
    return Cat(in_namespace ? "Namespaced" : "", route_.resource.gvk.kind,
               CamelCase(route_.subresource),
               route_.resource.namespaced && !in_namespace ? "ForAllNamespaces" : "");
  }

  Value Content(const Value& schema) const {
    Value content;
    for (const Format format : {Format::kJson, Format::kYaml, Format::kProtobuf}) {
      if (format == Format::kProtobuf && !endpoint_.has_protobuf) continue;
      content.Ensure(MediaType(format)).Ensure("schema") = schema;
    }
    return content;
  }

  void Respond(std::string_view code, const Value& schema, Value& operation) const {
    Value& response = operation.Ensure("responses").Ensure(code);
    response.Ensure("description") = code == "201" ? "Created" : "OK";
    response.Ensure("content") = Content(schema);
  }

  void AddList(const std::string& path) {
    Value& operation = Add(path, "get", "list", "list");
    AddQuery(kSelectParameters, operation);
    if (endpoint_.watcher != nullptr) AddQuery(kWatchParameters, operation);
    Respond("200", schemas_.AddList(route_.wire_kind()), operation);
  }

  void AddProxy(const std::string& path, bool with_path) {
    for (const std::string_view name : kProxyMethods) {
      AddConnect(path, absl::AsciiStrToLower(ToAbsl(name)), with_path ? "WithPath" : "");
    }
  }

  void AddConnect(const std::string& path, std::string_view method, std::string_view id_suffix) {
    Value& operation = Add(path, method, "connect", "connect");
    operation.Ensure("operationId") = Cat("connect", OperationGroup(), CamelCase(method),
                                          OperationSubject(route_.resource.namespaced), id_suffix);
    RespondWithText("*/*", operation);
  }

  static void RespondWithText(std::string_view media_type, Value& operation) {
    Value& response = operation.Ensure("responses").Ensure("200");
    response.Ensure("description") = "OK";
    response.Ensure("content").Ensure(media_type).Ensure("schema").Ensure("type") = "string";
  }

  void AddConnector(const std::string& path) {
    if (endpoint_.upgrades()) {
      for (const std::string_view method : {"get", "post"}) AddConnect(path, method, "");
    } else {
      RespondWithText("text/plain", Add(path, "get", "get", "read"));
    }
    for (const auto& [name, type] : endpoint_.connector->parameters()) {
      using enum rest::ConnectParameter::Type;
      const bool number = type == kInteger || type == kPorts;
      AddParameter({name, type == kFlag ? "boolean"
                          : number      ? "integer"
                                        : "string"},
                   "query", paths_[path]);
    }
  }

  void AddWrite(Value& operation) const {
    AddQuery(kWriteParameters, operation);
    operation.Ensure("requestBody") = Value::Map{{"content", Content(object_)}, {"required", true}};
    Respond("200", object_, operation);
    Respond("201", object_, operation);
  }

  // kubectl reads here whether the server validates fields, and which patches it may send.
  void AddPatch(Value& operation) {
    AddWrite(operation);
    AddQuery(kPatchParameters, operation);
    const Value patch = Value::Map{
        {"schema", schemas_.AddMessage({.type = Schema::Type::kObject, .name = kPatchMessage})}};
    Value& content = operation.Ensure("requestBody").Ensure("content");
    content = Value::Map();
    for (const PatchType type : kPatchTypes) {
      if (endpoint_.Takes(type)) content.Ensure(MediaType(type)) = patch;
    }
  }

  void AddDelete(const Value& answer, Value& operation) {
    AddQuery(kDeleteParameters, operation);
    operation.Ensure("requestBody").Ensure("content") =
        Content(schemas_.AddKind(KindOf<meta::v1::DeleteOptions>()));
    Respond("200", answer, operation);
  }

  static constexpr const char* kPatchMessage = "keelson.meta.v1.Patch";

  const Endpoint& endpoint_;
  const rest::Route& route_;
  OpenApiSchemas& schemas_;
  PathItems& paths_;
  const Value object_;
};

Value DescribeVersions(const std::vector<const VersionRoutes*>& versions) {
  OpenApiSchemas schemas;
  PathItems paths;
  for (const VersionRoutes* version : versions) {
    for (const auto& endpoint : version->endpoints) {
      EndpointPaths(*endpoint, schemas, paths).AddAll(version->Path());
    }
  }
  Value document =
      Value::Map{{"openapi", "3.0.0"},
                 {"info", Value::Map{{"title", "Kubernetes"}, {"version", kKubernetesVersion}}}};
  Value::Map& items = document.Ensure("paths").mutable_map();
  for (auto& [path, item] : paths) items[path] = std::move(item);
  document.Ensure("components").Ensure("schemas") = std::move(schemas).Take();
  return document;
}

Value DescribeInV2(const RouteTable& table) {
  std::vector<const VersionRoutes*> own;
  std::vector<const Registered*> delegates;
  for (const ListedGroup& group : ListGroups(table)) {
    for (const ListedVersion& version : group.versions) {
      if (version.delegate != nullptr) {
        delegates.push_back(version.delegate);
      } else if (version.advertised()) {
        own.push_back(version.routes);
      }
    }
  }
  Value document = ToOpenApiV2(DescribeVersions(own));
  for (const Registered* delegate : delegates)
    AddForeignOpenApiV2(delegate->registration, document);
  return document;
}

}  // namespace

const Document* OpenApiDocument(const RouteTable& table, const GroupVersion& name) {
  if (const Registered* delegate = table.FindDelegate(name)) {
    const std::shared_ptr<const Value>& given = delegate->registration.openapi_v3;
    return given != nullptr ? &delegate->openapi.GetEncoded([&] { return ToJson(*given); })
                            : nullptr;
  }
  const VersionRoutes* version = table.FindVersion(name.group, name.version);
  if (version == nullptr || !version->advertised()) return nullptr;
  return &version->openapi.Get([&] { return DescribeVersions({version}); });
}

std::string OpenApiUrl(const GroupVersion& name, const Document& document) {
  return Cat(kOpenApiRoot, VersionPath(name), "?hash=", document.hash);
}

const Document& OpenApiIndex(const RouteTable& table) {
  return table.documents().openapi_index.Get([&] {
    std::vector<Value::Map::Member> paths;
    for (const ListedGroup& group : ListGroups(table)) {
      for (const ListedVersion& version : group.versions) {
        const Document* document = OpenApiDocument(table, version.name);
        if (document == nullptr) continue;
        paths.emplace_back(VersionPath(version.name).substr(1),
                           Value::Map{{"serverRelativeURL", OpenApiUrl(version.name, *document)}});
      }
    }
    return Value::Map{{"paths", Value::Map(std::move(paths))}};
  });
}

const Document& OpenApiV2Document(const RouteTable& table, bool protobuf) {
  const RouteTable::Documents& documents = table.documents();
  if (!protobuf) return documents.openapi_v2_json.Get([&] { return DescribeInV2(table); });
  return documents.openapi_v2_protobuf.GetEncoded(
      [&] { return OpenApiV2Protobuf(DescribeInV2(table)); });
}

}  // namespace keelson::apiserver
