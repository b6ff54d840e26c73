#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

namespace sok::spark {

// The cells point into the stream, and a NULL has no value.
using Row = std::vector<std::optional<std::string_view>>;
using RowSink = std::function<void(const Row&)>;

// Reads an Arrow IPC stream whose columns are all text, and returns the number of rows.
// Every length and offset is checked, since the bytes come from the network.
std::size_t read_text_rows(std::string_view stream, const RowSink& on_row);

}  // namespace sok::spark
