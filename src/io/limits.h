// The most that the readers take. Those of MLIR and hex files are beside their readers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tcgen05::io {

inline constexpr std::size_t mebibyte = std::size_t{1} << 20;

inline constexpr std::size_t max_json_depth = 32;
inline constexpr std::size_t max_json_keys = std::size_t{1} << 14;  ///< Objects count too.
inline constexpr std::size_t max_json_key_bytes = 256;
inline constexpr std::size_t max_json_values = std::size_t{1} << 22;

inline constexpr std::size_t max_record_bytes = 256 * mebibyte;
inline constexpr std::size_t max_record_words = std::size_t{1} << 24;  ///< M x N.
inline constexpr std::size_t max_stream_line_bytes = 16 * mebibyte;

inline constexpr std::size_t max_npy_header_bytes = mebibyte;
inline constexpr std::size_t max_npy_rank = 64;  ///< As in NumPy.
inline constexpr std::uint64_t max_npy_data_bytes = std::uint64_t{1} << 36;

inline constexpr std::size_t max_config_bytes = mebibyte;
inline constexpr std::size_t max_coverage_bytes = 16 * mebibyte;
inline constexpr std::size_t max_pto_job_bytes = 4 * mebibyte;
inline constexpr std::size_t max_sweep_bytes = 16 * mebibyte;
inline constexpr std::size_t max_sweep_points = 1'000'000;

inline constexpr std::size_t max_csv_bytes = 16 * mebibyte;
inline constexpr std::size_t max_csv_rows = 1'000'000;
inline constexpr std::size_t max_csv_title_rows = 100;
inline constexpr std::size_t max_workload_name_bytes = 1024;

}  // namespace tcgen05::io
