package io.bloomgate.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Method;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.util.ReflectionUtils;

class KeyRuleTest {
    public String find(long id, String language) {
        return id + language;
    }

    static KeyRule rule(Method method, String key) {
        CacheableOperation.Builder operation = new CacheableOperation.Builder();
        operation.setKey(key);
        return new KeyRule(operation.build(), method, true, new DefaultListableBeanFactory());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
                    ""                                       | [7, en]
                    "#p0"                                    | [7]
                    "#root.args[0]"                          | [7]
                    "{#p1, #p0}"                             | [en, 7]
                    'user:' + #p0                            | [7]
                    'it''s:' + #p0 + ':' + #p1               | [7, en]
                    'user:'.concat(#p0.toString())           | [7]
                    'user:'.concat(#p1.length().toString())  | [2]
                    "#root.methodName + ':' + #p0"           | [7]
                    T(java.io.File).separator + #p0          | [7]
                    "{#root.methodName, #p0}"                | [7]
                    'all'                                    | []
                    "#p0 + '_' + #p1"                        | []
                    'user:' + (#p0 + 1)                      | []
                    'user:' + #p0 * 2                        | []
                    """)
    void theColumnsAreTheValuesThatLeadTheKeyOrFollowItsPrefix(String key, String columns) {
        Method method = ReflectionUtils.findMethod(KeyRuleTest.class, "find", long.class, String.class);
        CallersKey given = rule(method, key).keyOf(this, new Object[] {7L, "en"}, "");

        assertThat(SpringKey.onFilter(given, 16, "cache").columns())
                .hasToString(columns)
                .allMatch(column -> column instanceof Long || column.equals("en"));
    }
}
