package io.bloomgate.sdk;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaFieldAccess;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.lang.ArchRule;
import com.tngtech.archunit.library.dependencies.SliceAssignment;
import com.tngtech.archunit.library.dependencies.SliceIdentifier;
import io.bloomgate.sdk.internal.runtime.Timers;
import java.io.StreamTokenizer;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class StructureTest {
    private static final String PACKAGE = Bloomgate.class.getPackageName();
    private static final String INTERNAL = PACKAGE + ".internal.";

    /** Each of these packages may use only those after it. */
    private static final List<String> LAYERS = List.of(
            "cache",
            "jdbc",
            "read",
            "selfcheck",
            "load",
            "gate",
            "tables",
            "store",
            "feed",
            "announce",
            "memory",
            "redis",
            "model",
            "value",
            "runtime");

    private static final JavaClasses SDK = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages(PACKAGE);

    private static final ArchRule FIELDS_STAY_AT_HOME = noClasses()
            .should()
            .accessFieldWhere(DescribedPredicate.describe(
                    "it is another top-level class's, and no constant",
                    access -> !topLevel(access.getOriginOwner()).equals(topLevel(access.getTargetOwner()))
                            && !isOfConstant(access)));

    @Test
    void noClassTouchesAnothersFields() {
        FIELDS_STAY_AT_HOME.check(SDK);
    }

    @Test
    void touchingAnothersFieldIsNoticed() {
        assertThat(FIELDS_STAY_AT_HOME
                        .evaluate(new ClassFileImporter().importClasses(Intruder.class))
                        .getFailureReport()
                        .getDetails())
                .singleElement()
                .asString()
                .contains("StreamTokenizer.ttype");
    }

    @Test
    void eachInternalPackageUsesOnlyThoseBelowIt() {
        assertThat(SDK).filteredOn(StructureTest::isInternal).isNotEmpty().allSatisfy(type -> {
            assertThat(LAYERS).contains(layerOf(type));
            assertThat(type.getDirectDependenciesFromSelf())
                    .filteredOn(use -> isInternal(use.getTargetClass()))
                    .allMatch(use -> LAYERS.indexOf(layerOf(use.getTargetClass())) >= LAYERS.indexOf(layerOf(type)));
        });
    }

    @Test
    void nothingInternalUsesTheTypesThatBuildIt() {
        noClasses()
                .that()
                .resideInAPackage(INTERNAL + ".")
                .should()
                .dependOnClassesThat(belongToAnyOf(Bloomgate.class, CacheBuilder.class, InMemoryBloomgate.class))
                .check(SDK);
    }

    @Test
    void theTopPackageHoldsOnlyPublicTypes() {
        assertThat(SDK)
                .filteredOn(type -> !isInternal(type) && type.isTopLevelClass())
                .filteredOn(type -> !type.getSimpleName().equals("package-info"))
                .isNotEmpty()
                .allMatch(type -> type.getModifiers().contains(JavaModifier.PUBLIC));
    }

    @Test
    void thePublicTypesExposeNothingInternal() {
        assertThat(SDK)
                .filteredOn(type -> !isInternal(type))
                .flatMap(StructureTest::exposedInternalTypes)
                .isEmpty();
    }

    @Test
    void exposingAnInternalTypeIsNoticed() {
        assertThat(exposedInternalTypes(new ClassFileImporter().importClass(Intruder.class)))
                .map(JavaClass::getSimpleName)
                .containsExactly("Timers");
    }

    private static List<JavaClass> exposedInternalTypes(JavaClass type) {
        Stream<JavaClass> inSignatures = type.getMembers().stream()
                .filter(member -> !Collections.disjoint(
                        member.getModifiers(), Set.of(JavaModifier.PUBLIC, JavaModifier.PROTECTED)))
                .map(JavaMember::getAllInvolvedRawTypes)
                .flatMap(Set::stream);
        return Stream.concat(inSignatures, type.getAllClassesSelfIsAssignableTo().stream())
                .filter(StructureTest::isInternal)
                .toList();
    }

    private static boolean isInternal(JavaClass type) {
        return type.getPackageName().startsWith(INTERNAL);
    }

    private static String layerOf(JavaClass type) {
        return type.getPackageName().substring(INTERNAL.length());
    }

    /** The codec is recursive, as values are. */
    @Test
    void dependenciesBetweenInternalClassesPointOneWay() {
        slices().assignedFrom(new SliceAssignment() {
                    @Override
                    public SliceIdentifier getIdentifierOf(JavaClass type) {
                        JavaClass top = topLevel(type);
                        return !isInternal(top) || layerOf(top).equals("value")
                                ? SliceIdentifier.ignore()
                                : SliceIdentifier.of(top.getSimpleName());
                    }

                    @Override
                    public String getDescription() {
                        return "each internal top-level class";
                    }
                })
                .should()
                .beFreeOfCycles()
                .check(SDK);
    }

    private static boolean isOfConstant(JavaFieldAccess access) {
        return access.getTarget()
                .resolveMember()
                .filter(field -> field.getModifiers().containsAll(Set.of(JavaModifier.STATIC, JavaModifier.FINAL)))
                .isPresent();
    }

    private static JavaClass topLevel(JavaClass type) {
        return type.getEnclosingClass().map(StructureTest::topLevel).orElse(type);
    }

    static final class Intruder {
        int read(StreamTokenizer other) {
            return other.ttype;
        }

        public List<Timers> expose() {
            return List.of();
        }
    }
}
