package com.example;

import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Mapper;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.springframework.cache.annotation.Cacheable;

@Mapper
public interface PostMapper {
    @Cacheable(cacheNames = "post-pages", unless = "#result == null")
    @Select("SELECT title FROM posts WHERE id = #{id}")
    Post find(long id);

    @Select("SELECT title FROM posts WHERE id = #{id}")
    Post select(long id);

    @Insert("INSERT INTO posts (id, title) VALUES (#{id}, #{title})")
    void insert(long id, String title);

    @Update("UPDATE posts SET title = #{title} WHERE id = #{id}")
    int retitle(long id, String title);
}
