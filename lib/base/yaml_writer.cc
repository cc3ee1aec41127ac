// SPDX-License-Identifier: Apache-2.0
#include <yaml.h>

#include <new>
#include <string>
#include <utility>

#include "base/utf8.h"
#include "base/yaml_scalar.h"
#include "keelson/base/yaml.h"

namespace keelson {
namespace {

// A wish: libyaml falls back on quotes where the syntax needs them.
yaml_scalar_style_t StyleOfString(std::string_view text) {
  if (IsAmbiguousScalar(text)) return YAML_DOUBLE_QUOTED_SCALAR_STYLE;
  bool multiline = false;
  while (!text.empty()) {
    const Utf8Character next = DecodeUtf8(text);
    // Only an escape keeps the other kinds of line break as they are.
    if (next.code != '\n' && !IsPrintable(next.code)) return YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    multiline |= next.code == '\n';
    text.remove_prefix(next.size);
  }
  return multiline ? YAML_LITERAL_SCALAR_STYLE : YAML_PLAIN_SCALAR_STYLE;
}

class YamlWriter {
 public:
  YamlWriter() {
    Check(yaml_emitter_initialize(&emitter_));
    yaml_emitter_set_output(&emitter_, Receive, &out_);
    yaml_emitter_set_unicode(&emitter_, 1);
    yaml_emitter_set_width(&emitter_, -1);
  }
  YamlWriter(const YamlWriter&) = delete;
  YamlWriter& operator=(const YamlWriter&) = delete;
  ~YamlWriter() { yaml_emitter_delete(&emitter_); }

  // The stream is not ended, as that can add a "..." line, and documents are joined later.
  std::string WriteDocument(const Value& value) {
    Emit(yaml_stream_start_event_initialize(&event_, YAML_UTF8_ENCODING));
    Emit(yaml_document_start_event_initialize(&event_, nullptr, nullptr, nullptr, 1));
    Write(value);
    Emit(yaml_document_end_event_initialize(&event_, 1));
    Check(yaml_emitter_flush(&emitter_));
    return std::move(out_);
  }

 private:
  static int Receive(void* out, unsigned char* bytes, std::size_t size) {
    static_cast<std::string*>(out)->append(reinterpret_cast<const char*>(bytes), size);
    return 1;
  }

  // With valid UTF-8 and events in order, libyaml fails only for want of memory.
  static void Check(int succeeded) {
    if (succeeded == 0) throw std::bad_alloc();
  }

  void Emit(int initialized) {
    Check(initialized);
    Check(yaml_emitter_emit(&emitter_, &event_));
  }

  void Write(const Value& value) {
    if (value.is_map()) {
      Emit(yaml_mapping_start_event_initialize(&event_, nullptr, nullptr, 1,
                                               YAML_BLOCK_MAPPING_STYLE));
      for (const auto& [key, member] : value.as_map()) {
        WriteString(key);
        Write(member);
      }
      Emit(yaml_mapping_end_event_initialize(&event_));
    } else if (value.is_array()) {
      Emit(yaml_sequence_start_event_initialize(&event_, nullptr, nullptr, 1,
                                                YAML_BLOCK_SEQUENCE_STYLE));
      for (const Value& item : value.as_array()) Write(item);
      Emit(yaml_sequence_end_event_initialize(&event_));
    } else if (value.is_string()) {
      WriteString(value.as_string());
    } else {
      WriteScalar(ToJson(value), YAML_PLAIN_SCALAR_STYLE);
    }
  }

  void WriteString(std::string_view text) {
    std::string repaired = RepairUtf8(text);
    const yaml_scalar_style_t style = StyleOfString(repaired);
    WriteScalar(std::move(repaired), style);
  }

  void WriteScalar(std::string text, yaml_scalar_style_t style) {
    Emit(yaml_scalar_event_initialize(&event_, nullptr, nullptr,
                                      reinterpret_cast<yaml_char_t*>(text.data()),
                                      static_cast<int>(text.size()), 1, 1, style));
  }

  yaml_emitter_t emitter_{};
  yaml_event_t event_{};
  std::string out_;
};

}  // namespace

std::string ToYaml(const Value& value) { return YamlWriter().WriteDocument(value); }

}  // namespace keelson
