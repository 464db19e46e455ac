/**
 * The benchmark. Each {@code Scenario} puts {@code Workload}s into a {@code Comparison}, runs it on a {@code Testbed}
 * of throwaway servers, and gives the result to the {@code Report}.
 */
package io.bloomgate.benchmark;
