/**
 * The benchmark. Each {@code Scenario} puts {@code Workload}s into a {@code Comparison}, runs it on a {@code Rig} of
 * throwaway servers, and gives the result to the {@code Report}.
 */
package io.bloomgate.benchmark;
