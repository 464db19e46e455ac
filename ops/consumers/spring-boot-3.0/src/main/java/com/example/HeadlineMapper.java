package com.example;

import org.apache.ibatis.annotations.CacheNamespace;
import org.apache.ibatis.annotations.Mapper;
import org.apache.ibatis.annotations.Select;

/** Has MyBatis's second-level cache. */
@Mapper
@CacheNamespace(blocking = true)
public interface HeadlineMapper {
    @Select("SELECT title FROM posts WHERE id = #{id}")
    String title(long id);
}
