package io.bloomgate.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Method;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ManyIdsTest {
    record UserDto(long id, String slug, long teamId) {}

    interface Repository<T, K> {
        List<T> findAllById(Iterable<K> ids);
    }

    interface Users extends Repository<UserDto, Long> {
        Map<Long, UserDto> getUserMapByIds(long tenant, Set<Long> ids);

        Set<UserDto> selectBatchIds(long[] ids);

        List<UserDto> findBySlugIn(Collection<String> slugs);

        List<UserDto> findActiveByIds(List<Long> ids);

        List<UserDto> findByIdInOrderBySlug(List<Long> ids);

        List<UserDto> findByRoleIds(List<Long> ids);

        List<UserDto> findByIds(List<Long> ids, int limit);

        SortedSet<UserDto> getByIds(List<Long> ids);

        Map<String, UserDto> mapByIds(List<Long> ids);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
                    findAllById           | ""                  | true  | true
                    findAllById           | 'user:' + #p0       | true  | true
                    findAllById           | "#p0.toString()"    | false | false
                    findAllById           | 'all'               | false | false
                    getUserMapByIds       | ""                  | true  | true
                    selectBatchIds        | ""                  | true  | true
                    findBySlugIn          | ""                  | true  | false
                    findActiveByIds       | ""                  | true  | false
                    findByIdInOrderBySlug | ""                  | false | false
                    findByRoleIds         | ""                  | false | false
                    findByIds             | ""                  | false | false
                    getByIds              | ""                  | false | false
                    mapByIds              | ""                  | false | false
                    """)
    void aMethodIsSplitOnAFilterByItsShapeAndWithNoneOnlyIfItsNameSaysSo(
            String name, String key, boolean onFilter, boolean withNone) {
        Method method = Stream.of(Users.class.getMethods())
                .filter(each -> each.getName().equals(name))
                .findFirst()
                .orElseThrow();

        assertThat(Stream.of(true, false)
                        .map(hasFilter -> ManyIds.of(method, Users.class, KeyRuleTest.rule(method, key), hasFilter)
                                .isPresent()))
                .containsExactly(onFilter, withNone);
    }
}
