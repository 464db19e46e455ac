package io.bloomgate.daemon.cli;

import io.bloomgate.daemon.Daemon;
import io.bloomgate.daemon.Deployment;
import io.bloomgate.daemon.operate.check.Check;
import jakarta.inject.Provider;
import jakarta.inject.Singleton;

/** The Quarkus beans that a command can use. None is made until it is asked for. */
@Singleton
record Beans(Provider<Daemon> daemon, Provider<Check> check, Provider<Deployment> deployment) {}
