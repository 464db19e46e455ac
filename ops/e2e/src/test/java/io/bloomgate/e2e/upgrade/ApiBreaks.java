package io.bloomgate.e2e.upgrade;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.config.Options;
import japicmp.model.AccessModifier;
import japicmp.model.JApiBehavior;
import japicmp.model.JApiClass;
import japicmp.model.JApiCompatibility;
import japicmp.model.JApiParameter;
import japicmp.output.OutputFilter;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Asks japicmp what in a jar's public API would no longer link or compile. */
final class ApiBreaks {
    private final Set<String> found = new TreeSet<>();

    private ApiBreaks() {}

    /** A line for each break: the class or member, and japicmp's name for the change. */
    static Set<String> between(Path before, Path after) {
        Options options = Options.newDefault();
        options.setAccessModifier(AccessModifier.PROTECTED);
        List<JApiClass> types = new JarArchiveComparator(JarArchiveComparatorOptions.of(options))
                .compare(new JApiCmpArchive(before.toFile(), "before"), new JApiCmpArchive(after.toFile(), "after"));
        // The comparison also lists members that users could never reach.
        new OutputFilter(options).filter(types);
        ApiBreaks breaks = new ApiBreaks();
        // A type that is nested in an interface counts as public, even if users cannot name the interface.
        Set<String> reachable =
                types.stream().map(JApiClass::getFullyQualifiedName).collect(toSet());
        types.stream()
                .filter(type -> reachable.contains(type.getFullyQualifiedName().replaceFirst("\\$.*", "")))
                .forEach(breaks::collect);
        return breaks.found;
    }

    private void collect(JApiClass type) {
        String name = type.getFullyQualifiedName();
        int foundBefore = found.size();
        add(name, type);
        add(name + " superclass", type.getSuperclass());
        type.getInterfaces().forEach(parent -> add(name + " implements " + parent.getFullyQualifiedName(), parent));
        type.getFields().forEach(field -> add(name + "." + field.getName(), field));
        type.getConstructors().forEach(constructor -> add(name + parameters(constructor), constructor));
        type.getMethods().forEach(method -> add(name + "." + method.getName() + parameters(method), method));
        if (found.size() == foundBefore && !(type.isBinaryCompatible() && type.isSourceCompatible())) {
            found.add(name + " is incompatible");
        }
    }

    private void add(String subject, JApiCompatibility element) {
        element.getCompatibilityChanges().stream()
                .filter(change -> !change.isBinaryCompatible() || !change.isSourceCompatible())
                .forEach(change -> found.add(subject + " " + change.getType()));
    }

    private static String parameters(JApiBehavior behavior) {
        return behavior.getParameters().stream().map(JApiParameter::getType).collect(joining(", ", "(", ")"));
    }
}
