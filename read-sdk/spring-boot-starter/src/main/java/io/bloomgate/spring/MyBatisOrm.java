package io.bloomgate.spring;

import com.google.common.base.Suppliers;
import com.google.common.collect.MapMaker;
import com.google.common.reflect.Reflection;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.ibatis.cache.Cache;
import org.apache.ibatis.session.SqlSessionFactory;
import org.mybatis.spring.SqlSessionHolder;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Keeps a load from reading MyBatis's own caches. It is used only if MyBatis is on the class path. */
final class MyBatisOrm {
    private final Supplier<List<SqlSessionFactory>> factories;
    private final Map<Cache, Boolean> hidden = new MapMaker().weakKeys().makeMap();

    MyBatisOrm(ListableBeanFactory beans) {
        this.factories = Suppliers.memoize(
                () -> beans.getBeanProvider(SqlSessionFactory.class).stream().toList());
    }

    void prepareLoad() {
        for (Object resource :
                TransactionSynchronizationManager.getResourceMap().values()) {
            // A session answers a repeated query with the same objects, which the caller may have changed.
            if (resource instanceof SqlSessionHolder holder) {
                holder.getSqlSession().clearCache();
            }
        }
        // A mapper and its cache may be added at any time. The list also has placeholders for ambiguous names.
        for (SqlSessionFactory factory : factories.get()) {
            for (Object listed : factory.getConfiguration().getCaches()) {
                if (listed instanceof Cache cache) {
                    hidden.computeIfAbsent(cache, MyBatisOrm::hideFromLoads);
                }
            }
        }
    }

    /**
     * MyBatis has no switch for one query's second-level cache. But it builds each cache as a chain of decorators, so
     * this adds a link that finds nothing during a load.
     */
    private static boolean hideFromLoads(Cache outermost) {
        DirectFieldAccessor fields = new DirectFieldAccessor(outermost);
        if (!fields.isReadableProperty("delegate") || !(fields.getPropertyValue("delegate") instanceof Cache next)) {
            return false;
        }
        fields.setPropertyValue(
                "delegate",
                Reflection.newProxy(
                        Cache.class,
                        (proxy, method, arguments) -> method.getName().equals("getObject") && Orm.isLoading()
                                ? null
                                : AopUtils.invokeJoinpointUsingReflection(next, method, arguments)));
        return true;
    }
}
